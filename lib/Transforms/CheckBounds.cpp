//===- CheckBounds.cpp - Errors where tensor ops are undefined ------------===//
//
// Upstream's RuntimeVerifiableOpInterface has no checks for reshapes, and those
// for slices pass when their arithmetic overflows.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "subfloor/Dialect/Checks.h"
#include "subfloor/Dialect/SubfloorDialect.h"
#include "subfloor/Exec/Expr.h"
#include "subfloor/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace subfloor {
#define GEN_PASS_DEF_CHECKBOUNDSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

namespace {

/// Emits the check of one op, in front of it. What the types prove folds away.
class Checker {
public:
  explicit Checker(Operation *op) : builder(op->getLoc(), op) {
    // The regions of these ops may hold no others.
    if (isa<tensor::ParallelInsertSliceOp>(op) ||
        isa<vector::MaskOp>(op->getParentOp()))
      builder.setInsertionPoint(op->getParentOp());
  }

  void check(tensor::ExtractOp op) {
    checkIndices(op.getTensor(), op.getIndices());
  }
  void check(tensor::InsertOp op) {
    checkIndices(op.getDest(), op.getIndices());
  }
  void check(tensor::ExtractSliceOp op) { checkSlice(op, op.getSource()); }
  void check(tensor::InsertSliceOp op) { checkInsertion(op); }
  void check(tensor::ParallelInsertSliceOp op) { checkInsertion(op); }
  void check(tensor::CastOp op);
  void check(tensor::ConcatOp op);
  void check(tensor::DimOp op);
  void check(tensor::ExpandShapeOp op);
  void check(tensor::PadOp op);
  void check(tensor::ReshapeOp op);
  void check(VectorTransferOpInterface op);

private:
  Expr get(OpFoldResult index) {
    return {builder,
            getValueOrCreateConstantIndexOp(builder, builder.getLoc(), index)};
  }
  Expr get(int64_t index) { return get(builder.getIndexAttr(index)); }
  Expr getExtent(Value tensor, int64_t dim) {
    return {builder, builder.createOrFold<tensor::DimOp>(tensor, dim)};
  }
  Expr getRank(Value tensor) {
    return {builder, builder.createOrFold<tensor::RankOp>(tensor)};
  }
  Expr multiply(Expr a, Expr b);
  /// Whether `count` consecutive elements from `first` on exist. A `count` that
  /// is not positive never fits.
  static Expr fits(Expr first, Expr count, Expr extent) {
    return first.isBelow(extent) & (count - 1).isBelow(extent - first);
  }

  /// Adds a condition to the next check.
  void require(Expr condition) {
    holds = holds ? Value(condition & Expr(builder, holds)) : Value(condition);
  }
  void requireType(RankedTensorType type, int64_t dim, Expr extent) {
    if (!type.isDynamicDim(dim))
      require(extent == type.getDimSize(dim));
  }
  void failOtherwise(StringRef detail) {
    if (Value condition = std::exchange(holds, Value()))
      emitCheck(builder, builder.getLoc(), condition, SUBFLOOR_SHAPE_MISMATCH,
                detail);
  }

  void checkIndices(Value tensor, ValueRange indices);
  void checkSlice(OffsetSizeAndStrideOpInterface op, Value whole);
  template <typename OpT>
  void checkInsertion(OpT op);

  ImplicitLocOpBuilder builder;
  Value holds;
};

} // namespace

/// The product of two numbers that are not negative, or -1 if it overflows.
/// A factor of -1 gives -1 again, unless the other is 0.
Expr Checker::multiply(Expr a, Expr b) {
  SmallVector<Value, 2> halves;
  Type word = builder.getI64Type();
  builder.createOrFold<arith::MulUIExtendedOp>(
      halves, a.cast<arith::IndexCastOp>(word),
      b.cast<arith::IndexCastOp>(word));
  Expr low(builder, halves[0]), high(builder, halves[1]);
  return ((high == 0) & (low >= 0))
      .select(low, -1)
      .cast<arith::IndexCastOp>(builder.getIndexType());
}

void Checker::checkIndices(Value tensor, ValueRange indices) {
  for (auto [dim, index] : llvm::enumerate(indices))
    require(get(index).isBelow(getExtent(tensor, dim)));
  failOtherwise("an index is out of bounds");
}

void Checker::checkSlice(OffsetSizeAndStrideOpInterface op, Value whole) {
  for (auto [dim, offset, size, stride] : llvm::enumerate(
           op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides())) {
    Expr extent = getExtent(whole, dim), first = get(offset);
    Expr count = get(size);
    if (isOneInteger(stride)) {
      require((count == 0) | fits(first, count, extent));
      continue;
    }
    Expr step = get(stride), goesBack = step < 0;
    // The distance from the first element to the last must be less than the
    // room between the first and the edge that the slice runs towards.
    Expr distance =
        multiply(count - 1, goesBack.select(step.like(0) - step, step));
    Expr room = goesBack.select(first + 1, extent - first);
    require((count == 0) |
            ((count > 0) & first.isBelow(extent) & distance.isBelow(room)));
  }
  failOtherwise("a slice is out of bounds");
}

template <typename OpT>
void Checker::checkInsertion(OpT op) {
  checkSlice(op, op.getDest());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  int64_t sourceDim = 0;
  for (auto [dim, size] : llvm::enumerate(op.getMixedSizes()))
    if (!dropped[dim])
      require(getExtent(op.getSource(), sourceDim++) == get(size));
  failOtherwise("the inserted tensor does not have the sizes of the slice");
}

void Checker::check(tensor::CastOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getType());
  if (!type)
    return;
  require(getRank(op.getSource()) == type.getRank());
  failOtherwise("the tensor does not have the rank that it is cast to");
  for (int64_t dim = 0; dim < type.getRank(); ++dim)
    if (!type.isDynamicDim(dim))
      requireType(type, dim, getExtent(op.getSource(), dim));
  failOtherwise("the tensor does not have the shape that it is cast to");
}

void Checker::check(tensor::ConcatOp op) {
  for (int64_t dim = 0; dim < op.getRank(); ++dim) {
    Expr extent = getExtent(op.getInputs().front(), dim);
    for (Value input : op.getInputs().drop_front()) {
      if (dim == static_cast<int64_t>(op.getDim()))
        extent = extent + getExtent(input, dim);
      else
        require(extent == getExtent(input, dim));
    }
    requireType(op.getType(), dim, extent);
  }
  failOtherwise("the concatenated tensors do not fit together");
}

void Checker::check(tensor::DimOp op) {
  require(get(op.getIndex()).isBelow(getRank(op.getSource())));
  failOtherwise("the tensor has no such dimension");
}

constexpr StringLiteral kBadReshape =
    "the new shape does not have the tensor's number of elements";

void Checker::check(tensor::ExpandShapeOp op) {
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
  for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices())) {
    Expr count = get(1);
    for (int64_t newDim : group) {
      Expr size = get(sizes[newDim]);
      require(size >= 0);
      requireType(op.getResultType(), newDim, size);
      count = multiply(count, size);
    }
    require(count == getExtent(op.getSrc(), dim));
  }
  failOtherwise(kBadReshape);
}

void Checker::check(tensor::PadOp op) {
  for (auto [dim, low, high] :
       llvm::enumerate(op.getMixedLowPad(), op.getMixedHighPad())) {
    Expr padding = get(low) + get(high);
    Expr extent = getExtent(op.getSource(), dim) + padding;
    require((get(low) >= 0) & (get(high) >= 0) & (padding >= 0));
    requireType(op.getResultType(), dim, extent);
  }
  failOtherwise("the padding is negative, or does not give the result's shape");
}

void Checker::check(tensor::ReshapeOp op) {
  auto from = dyn_cast<RankedTensorType>(op.getSource().getType());
  auto to = dyn_cast<RankedTensorType>(op.getType());
  if (!from || !to)
    return;
  Expr oldCount = get(1), newCount = get(1);
  for (int64_t dim = 0; dim < from.getRank(); ++dim)
    oldCount = oldCount * getExtent(op.getSource(), dim);
  for (int64_t dim = 0; dim < to.getRank(); ++dim) {
    Expr size(builder, builder.createOrFold<tensor::ExtractOp>(
                           op.getShape(), Value(get(dim))));
    if (!size.getType().isIndex())
      size = size.cast<arith::IndexCastOp>(builder.getIndexType());
    require(size >= 0);
    requireType(to, dim, size);
    newCount = multiply(newCount, size);
  }
  require(oldCount == newCount);
  failOtherwise(kBadReshape);
}

/// How many lanes of each dimension `mask` selects, if it selects the first so
/// many. Empty otherwise.
static SmallVector<OpFoldResult> getMaskBounds(Value mask) {
  if (auto prefix = mask.getDefiningOp<vector::CreateMaskOp>())
    return getAsOpFoldResult(prefix.getOperands());
  if (auto prefix = mask.getDefiningOp<vector::ConstantMaskOp>())
    return getAsIndexOpFoldResult(mask.getContext(), prefix.getMaskDimSizes());
  return {};
}

void Checker::check(VectorTransferOpInterface op) {
  if (!isa<TensorType>(op.getShapedType()))
    return;
  auto outer = dyn_cast<vector::MaskOp>(op->getParentOp());
  if (outer)
    builder.setLoc(outer.getLoc());
  Value mask = outer ? outer.getMask() : op.getMask();
  SmallVector<OpFoldResult> bounds;
  if (mask)
    bounds = getMaskBounds(mask);
  AffineMap map = op.getPermutationMap();
  // Lanes that an irregular mask selects are tested one by one instead.
  if (mask && bounds.empty())
    op->setAttr(op.getInBoundsAttrName(),
                builder.getBoolArrayAttr(
                    SmallVector<bool>(map.getNumResults(), false)));

  // The dimensions of a mask are in the order of the tensor's.
  const OpFoldResult *bound = bounds.begin();
  for (auto [dim, index] : llvm::enumerate(op.getIndices())) {
    Expr first = get(index), extent = getExtent(op.getBase(), dim);
    std::optional<unsigned> vectorDim =
        map.getResultPosition(builder.getAffineDimExpr(dim));
    Expr count = get(vectorDim ? op.getVectorType().getDimSize(*vectorDim) : 1);
    if (vectorDim && !bounds.empty())
      count = count.apply<arith::MinSIOp>(get(*bound++));
    require(!vectorDim || op.isDimInBounds(*vectorDim)
                ? fits(first, count, extent)
                : first >= 0);
  }
  // An empty mask accesses nothing.
  for (OpFoldResult lanes : bounds)
    if (holds)
      holds = Expr(builder, holds) | (get(lanes) < 1);
  failOtherwise("a vector transfer is out of bounds");
}

namespace {

struct CheckBoundsPass : subfloor::impl::CheckBoundsPassBase<CheckBoundsPass> {
  void runOnOperation() override {
    getOperation()->walk([](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case<tensor::CastOp, tensor::ConcatOp, tensor::DimOp,
                tensor::ExpandShapeOp, tensor::ExtractOp,
                tensor::ExtractSliceOp, tensor::InsertOp, tensor::InsertSliceOp,
                tensor::PadOp, tensor::ParallelInsertSliceOp, tensor::ReshapeOp,
                VectorTransferOpInterface>(
              [](auto op) { Checker(op).check(op); });
    });
  }
};

} // namespace
