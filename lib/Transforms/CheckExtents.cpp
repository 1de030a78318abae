//===- CheckExtents.cpp - The operands of a linalg op must agree (R6) -----===//

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Iterators.h"
#include "subfloor/Dialect/Checks.h"
#include "subfloor/Dialect/Shapes.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "subfloor/Exec/Expr.h"
#include "subfloor/Support/Status.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_CHECKEXTENTSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Where an extent comes from: a tensor and one of its dimensions, a value of
/// type `index` and 0, or no value and a constant.
using Extent = std::pair<Value, int64_t>;

static Extent getConstant(int64_t extent) { return {Value(), extent}; }
static bool isConstant(Extent extent) { return !extent.first; }

static Value materialize(OpBuilder &builder, Location loc, Extent extent) {
  auto [value, number] = extent;
  if (!value)
    return arith::ConstantIndexOp::create(builder, loc, number);
  return value.getType().isIndex()
             ? value
             : linalg::createOrFoldDimOp(builder, loc, value, number);
}

namespace {

/// Follows each `?` back to its origin, so that extents of one origin need no
/// check. It must see definitions before uses, and looks at each op once.
class ExtentChecker {
public:
  void visit(Operation *op);

private:
  Extent getExtent(Value shaped, int64_t dim) const;
  Extent getExtent(OpFoldResult size) const;
  void traceSizes(Value result, ValueRange dynamicSizes);
  void traceBroadcast(DivisionOpInterface op);
  void traceCopy(Value result, Value source);
  void check(linalg::LinalgOp op);
  void checkEqual(Operation *op, Extent lhs, Extent rhs, const Twine &detail);

  DenseMap<Extent, Extent> origins;
  /// The block of the latest check of each pair.
  DenseMap<std::pair<Extent, Extent>, Block *> checked;
};

} // namespace

Extent ExtentChecker::getExtent(Value shaped, int64_t dim) const {
  int64_t extent = cast<ShapedType>(shaped.getType()).getDimSize(dim);
  Extent itself(shaped, dim);
  return ShapedType::isStatic(extent) ? getConstant(extent)
                                      : origins.lookup_or(itself, itself);
}

Extent ExtentChecker::getExtent(OpFoldResult size) const {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return getConstant(*constant);
  if (auto query = cast<Value>(size).getDefiningOp<tensor::DimOp>()) {
    TensorType type = query.getSource().getType();
    std::optional<int64_t> dim = query.getConstantIndex();
    if (dim && type.hasRank() && *dim >= 0 && *dim < type.getRank())
      return getExtent(query.getSource(), *dim);
  }
  return {cast<Value>(size), 0};
}

void ExtentChecker::traceSizes(Value result, ValueRange dynamicSizes) {
  auto type = cast<ShapedType>(result.getType());
  auto dims =
      llvm::make_filter_range(llvm::seq(type.getRank()), [&](int64_t dim) {
        return type.isDynamicDim(dim);
      });
  for (auto [dim, size] : llvm::zip(dims, dynamicSizes))
    if (size.getType().isIndex())
      origins[{result, dim}] = getExtent(size);
}

/// Replaces `op` by a check that fails. Fused with the producers of its
/// operands, it would become an invalid op.
static void replaceByMismatch(DivisionOpInterface op, int64_t dim) {
  OpBuilder builder(op);
  Location loc = op.getLoc();
  emitCheck(builder, loc, arith::ConstantIntOp::create(builder, loc, 0, 1),
            SUBFLOOR_SHAPE_MISMATCH,
            "the operands do not broadcast in dimension " + Twine(dim));
  SmallVector<Value> sizes(op.getType().getNumDynamicDims(),
                           arith::ConstantIndexOp::create(builder, loc, 0));
  Value empty = tensor::EmptyOp::create(builder, loc, op.getType(), sizes);
  op->replaceAllUsesWith(SmallVector<Value>(op->getNumResults(), empty));
  op.erase();
}

/// A broadcast has the extent of an operand that cannot stretch, or of one
/// beside which all others have 1 or the same.
void ExtentChecker::traceBroadcast(DivisionOpInterface op) {
  int64_t rank = op.getType().getRank();
  SmallVector<std::pair<int64_t, Extent>> known;
  for (int64_t dim = 0; dim < rank; ++dim) {
    llvm::SmallSetVector<Extent, 2> extents;
    for (Value operand : op->getOperands()) {
      ArrayRef<int64_t> shape = getShapeOf(operand);
      int64_t own = dim + static_cast<int64_t>(shape.size()) - rank;
      if (own >= 0 && shape[own] != 1)
        extents.insert(getExtent(operand, own));
    }
    if (op.getBroadcast() == Broadcast::Dynamic)
      extents.remove(getConstant(1));
    auto constants = llvm::filter_to_vector(extents, isConstant);
    // What the types show is left to the lowering, which warns about it.
    if (constants.size() > 1 &&
        !llvm::errorToBool(op.getKnownShape().takeError()))
      return replaceByMismatch(op, dim);
    if (constants.size() == 1 || extents.size() == 1)
      known.emplace_back(dim, constants.empty() ? extents[0] : constants[0]);
  }
  for (Value result : op->getResults())
    for (auto [dim, extent] : known)
      origins[{result, dim}] = extent;
}

void ExtentChecker::traceCopy(Value result, Value source) {
  if (auto type = dyn_cast<RankedTensorType>(source.getType()))
    for (int64_t dim = 0; dim < type.getRank(); ++dim)
      origins[{result, dim}] = getExtent(source, dim);
}

void ExtentChecker::checkEqual(Operation *op, Extent lhs, Extent rhs,
                               const Twine &detail) {
  Block *&earlier = checked[{lhs, rhs}];
  if (earlier && earlier->findAncestorOpInBlock(*op))
    return;
  earlier = op->getBlock();
  checked[{rhs, lhs}] = op->getBlock();
  OpBuilder builder(op);
  Location loc = op->getLoc();
  Value left = materialize(builder, loc, lhs);
  Value right = materialize(builder, loc, rhs);
  emitCheck(builder, loc,
            builder.createOrFold<arith::CmpIOp>(loc, arith::CmpIPredicate::eq,
                                                left, right),
            SUBFLOOR_SHAPE_MISMATCH, detail);
}

static bool isLinear(AffineExpr index) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  if (!binary)
    return !isa<AffineSymbolExpr>(index);
  return index.isPureAffine() && isLinear(binary.getLHS()) &&
         isLinear(binary.getRHS()) &&
         llvm::is_contained({AffineExprKind::Add, AffineExprKind::Mul},
                            index.getKind());
}

/// Checks that a linear `index`, such as a convolution's `i + k`, stays within
/// `extent` over the loops' `ranges`.
static void checkIndex(Operation *op, AffineExpr index, Extent extent,
                       ArrayRef<std::optional<Extent>> ranges) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto get = [&](Extent value) {
    return Expr(builder, materialize(builder, op->getLoc(), value));
  };
  AffineMap map = AffineMap::get(ranges.size(), 0, index);
  SmallVector<int64_t> point(ranges.size(), 0);
  int64_t start = map.compose(point).front();
  Expr lowest = get(getConstant(start)), highest = lowest;
  Expr isEmpty = lowest != lowest;
  for (auto [coordinate, range] : llvm::zip_equal(point, ranges)) {
    coordinate = 1;
    int64_t slope = map.compose(point).front() - start;
    coordinate = 0;
    Expr &end = slope < 0 ? lowest : highest;
    end = end + (get(*range) - 1) * slope;
    isEmpty = isEmpty | (get(*range) == 0);
  }
  emitCheck(builder, op->getLoc(),
            isEmpty | ((lowest >= 0) & (highest < get(extent))),
            SUBFLOOR_SHAPE_MISMATCH, "an operand is too small for the loops");
}

void ExtentChecker::check(linalg::LinalgOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  SmallVector<std::optional<Extent>> ranges(op.getNumLoops());
  for (auto [operand, map] : llvm::zip_equal(op->getOperands(), maps)) {
    for (auto [dim, index] : llvm::enumerate(map.getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (!loop)
        continue;
      Extent extent = getExtent(operand, dim);
      std::optional<Extent> &range = ranges[loop.getPosition()];
      if (range && *range != extent) {
        std::string detail = "the operands' extents differ in dimension " +
                             std::to_string(dim) +
                             ", and this op does not broadcast";
        checkEqual(op, *range, extent, detail);
        // Left in place, the op would be invalid once its types are refined.
        if (isConstant(*range) && isConstant(extent)) {
          emitWarning(op.getLoc())
              << "this op will fail when it runs: "
              << formatError(SUBFLOOR_SHAPE_MISMATCH, detail);
          if (op.hasPureTensorSemantics())
            op->replaceAllUsesWith(op.getDpsInits());
          return op.erase();
        }
      }
      if (!range || isConstant(extent))
        range = extent;
    }
  }
  // The verifier has already compared the static extents.
  for (auto [operand, map] : llvm::zip_equal(op->getOperands(), maps))
    for (auto [dim, index] : llvm::enumerate(map.getResults()))
      if (!isa<AffineDimExpr>(index) && isLinear(index) &&
          (index.isSymbolicOrConstant()
               ? cast<ShapedType>(operand.getType()).isDynamicDim(dim)
               : op.hasDynamicShape()))
        checkIndex(op, index, getExtent(operand, dim), ranges);
  for (OpResult result : op->getResults())
    for (auto [dim, index] :
         llvm::enumerate(op.getIndexingMapMatchingResult(result).getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        origins[{result, dim}] = *ranges[loop.getPosition()];
}

void ExtentChecker::visit(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return check(structured);
  if (auto empty = dyn_cast<tensor::EmptyOp>(op))
    return traceSizes(empty, empty.getDynamicSizes());
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return traceSizes(slice, slice.getSizes());
  if (auto creation = dyn_cast<CreationOpInterface>(op))
    return traceSizes(op->getResult(0), creation.getSizes());
  if (auto cast = dyn_cast<tensor::CastOp>(op))
    return traceCopy(cast, cast.getSource());
  if (auto division = dyn_cast<DivisionOpInterface>(op))
    return traceBroadcast(division);
  if (auto update = dyn_cast<DestinationStyleOpInterface>(op))
    for (OpResult result : op->getResults())
      traceCopy(result, update.getTiedOpOperand(result)->get());
}

namespace {

struct CheckExtentsPass
    : subfloor::impl::CheckExtentsPassBase<CheckExtentsPass> {
  void runOnOperation() override {
    ExtentChecker checker;
    getOperation()->walk<WalkOrder::PostOrder, ForwardDominanceIterator<>>(
        [&](Operation *op) { checker.visit(op); });
  }
};

} // namespace
