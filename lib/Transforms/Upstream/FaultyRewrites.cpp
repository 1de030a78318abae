//===- FaultyRewrites.cpp - Where upstream simplifies wrongly -------------===//
//
// Each function here recognizes the ops on which a folder or a canonicalization
// pattern of MLIR 22 goes wrong. Each has a test in test/Transforms/Upstream
// that fails once upstream is mended, and the function can then be deleted.
//
//===----------------------------------------------------------------------===//

#include "FaultyRewrites.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace subfloor;

/// The shape of a tensor or a buffer, with what a cast has erased put back.
static ArrayRef<int64_t> getShapeBeforeCast(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<tensor::CastOp, memref::CastOp>(op) &&
      cast<ShapedType>(op->getOperand(0).getType()).hasRank())
    value = op->getOperand(0);
  return cast<ShapedType>(value.getType()).getShape();
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// `x ^ x`, `x == x` and the like become a constant, which cannot have a
/// dynamic shape.
bool subfloor::isDynamicElementwise(Operation *op) {
  TypeRange types = op->getOperandTypes();
  return llvm::all_of(types, llvm::IsaPred<RankedTensorType>) &&
         llvm::any_of(types,
                      [](Type type) {
                        return !cast<RankedTensorType>(type).hasStaticShape();
                      }) &&
         OpTrait::hasElementwiseMappableTraits(op);
}

/// `a - b + b`, `a + 0`, `a * 1` and `log(exp(a))` all become `a`, whatever
/// rounding, the sign of zero, infinities and the branch cut make of them
/// (llvm/llvm-project#212751, #212781 and #221384).
bool subfloor::hasInexactComplexFolder(Operation *op) {
  return isa<complex::AddOp, complex::DivOp, complex::ExpOp, complex::LogOp,
             complex::MulOp, complex::SubOp>(op);
}

/// A cast to a narrow integer and back is removed, and the truncation with it
/// (llvm/llvm-project#189042).
static bool undoesNarrowingCast(Operation *op) {
  auto getWidth = [](Value value) {
    Type type = getElementTypeOrSelf(value);
    return type.isIndex() ? IndexType::kInternalStorageBitWidth
                          : type.getIntOrFloatBitWidth();
  };
  return getWidth(op->getOperand(0)) < getWidth(op->getResult(0));
}

//===----------------------------------------------------------------------===//
// Slices and reshapes
//===----------------------------------------------------------------------===//

/// Such an op does not say which dimensions it drops. Upstream guesses the
/// first ones, even where the types rule that out (llvm/llvm-project#178118,
/// #183995 and #217361).
bool subfloor::isAmbiguousSlice(Operation *op) {
  Value part;
  if (isa<tensor::ExtractSliceOp, memref::SubViewOp>(op))
    part = op->getResult(0);
  else if (isa<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(op))
    part = op->getOperand(0);
  else
    return false;
  auto sizes = cast<OffsetSizeAndStrideOpInterface>(op).getMixedSizes();
  int64_t dropped = sizes.size() - cast<ShapedType>(part.getType()).getRank();
  return dropped > 0 && llvm::count_if(sizes, isOneInteger) > dropped;
}

/// Whether the verifier would refuse this slice if its constants were static.
/// It does so even for an empty slice, such as `x[n:n]`, or one that never
/// runs.
static bool cannotBeStatic(Operation *op) {
  if (!isa_and_present<tensor::ExtractSliceOp, memref::SubViewOp>(op))
    return false;
  auto slice = cast<OffsetSizeAndStrideOpInterface>(op);
  auto getKnown = [](ArrayRef<OpFoldResult> numbers) {
    return llvm::map_to_vector(numbers, [](OpFoldResult number) {
      return getConstantIntValue(number).value_or(ShapedType::kDynamic);
    });
  };
  return !verifyInBoundsSlice(getShapeBeforeCast(op->getOperand(0)),
                              getKnown(slice.getMixedOffsets()),
                              getKnown(slice.getMixedSizes()),
                              getKnown(slice.getMixedStrides()))
              .isValid;
}

static bool castsSliceThatCannotBeStatic(Operation *op) {
  return cannotBeStatic(op->getOperand(0).getDefiningOp());
}

/// Zero times `?` is inferred to be 0, which the verifier of the op refuses.
static bool collapsesEmptyBuffer(Operation *op) {
  return llvm::is_contained(getShapeBeforeCast(op->getOperand(0)), 0);
}

/// The pattern takes one operand for each `?` of the result, and reads past the
/// end if a `?` is given as a number.
static bool statesUnknownExtent(Operation *op) {
  auto expand = cast<tensor::ExpandShapeOp>(op);
  return expand.getOutputShape().size() != expand.getType().getNumDynamicDims();
}

/// A negative size, which is an error when the program runs (S3), is moved into
/// the type.
static bool hasNegativeSize(Operation *op) {
  return llvm::any_of(
      cast<memref::ReinterpretCastOp>(op).getSizes(),
      [](Value size) { return getConstantIntValue(size).value_or(0) < 0; });
}

/// The padding is added to the offsets without being scaled by the strides.
static bool hasStrides(Operation *op) {
  return !cast<tensor::InsertSliceOp>(op).hasUnitStride();
}

/// The slice is merged into the op even if it cuts off whole tiles
/// (llvm/llvm-project#181840).
static bool isSlicedUnPack(Operation *op) {
  return isa<linalg::UnPackOp>(op) &&
         llvm::any_of(op->getUsers(), llvm::IsaPred<tensor::ExtractSliceOp>);
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// A loop is taken to be empty if the distance between its bounds overflows
/// their type, as from -100 to 100 in `i8`.
static bool hasDistantBounds(Operation *op) {
  auto loop = cast<scf::ForOp>(op);
  APInt lower, upper;
  return !loop.getUnsignedCmp() &&
         matchPattern(loop.getLowerBound(), m_ConstantInt(&lower)) &&
         matchPattern(loop.getUpperBound(), m_ConstantInt(&upper)) &&
         lower.slt(upper) && (upper - lower).isNegative();
}

/// A tensor that enters a loop with a static shape is assumed to keep it, even
/// if the body yields a larger one.
static bool mayChangeShape(Operation *op) {
  auto loop = cast<scf::ForOp>(op);
  for (auto [init, argument, yielded] :
       llvm::zip_equal(loop.getInitArgs(), loop.getRegionIterArgs(),
                       loop.getYieldedValues())) {
    if (!init.getDefiningOp<tensor::CastOp>())
      continue;
    Value origin = yielded;
    while (auto update = origin.getDefiningOp<DestinationStyleOpInterface>())
      origin = update.getTiedOpOperand(cast<OpResult>(origin))->get();
    if (origin != argument)
      return true;
  }
  return false;
}

/// The inserts are paired with the outputs by their order, and not by their
/// destinations (llvm/llvm-project#173271).
static bool insertsOutOfOrder(Operation *op) {
  auto loop = cast<scf::ForallOp>(op);
  return !llvm::equal(loop.getTerminator().getDests(),
                      loop.getRegionIterArgs());
}

//===----------------------------------------------------------------------===//
// Linalg
//===----------------------------------------------------------------------===//

/// A copy that converts its elements is treated as one that does not.
static bool convertsElements(Operation *op) {
  return getElementTypeOrSelf(op->getOperand(0)) !=
         getElementTypeOrSelf(op->getOperand(1));
}

/// Upstream may assume that the operands of a linalg op agree in their extents,
/// but R6 needs them checked. Folding casts into an op that fails the check
/// would make it invalid.
bool subfloor::hasUnequalExtents(ArrayRef<Operation *> ops) {
  SmallVector<int64_t> ranges(cast<linalg::LinalgOp>(ops.front()).getNumLoops(),
                              ShapedType::kDynamic);
  auto disagrees = [&](Value operand, AffineMap map) {
    for (auto [dim, index] : llvm::enumerate(map.getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      int64_t extent = getShapeBeforeCast(operand)[dim];
      if (!loop || ShapedType::isDynamic(extent))
        continue;
      int64_t earlier = std::exchange(ranges[loop.getPosition()], extent);
      if (ShapedType::isStatic(earlier) && earlier != extent)
        return true;
    }
    return false;
  };
  for (Operation *op : ops)
    for (auto [operand, map] :
         llvm::zip_equal(op->getOperands(),
                         cast<linalg::LinalgOp>(op).getIndexingMapsArray()))
      if (disagrees(operand, map))
        return true;
  return false;
}

/// These ops are invalid if one operand has a `?` where another has a number.
static bool needsEqualTypes(Operation *op) {
  return isa_and_present<linalg::BroadcastOp, linalg::MapOp, linalg::ReduceOp,
                         linalg::TransposeOp>(op);
}

static bool castsOpThatNeedsEqualTypes(Operation *op) {
  return needsEqualTypes(op->getOperand(0).getDefiningOp());
}

/// An op that only moves data would be removed before R6 has checked it. One
/// that needs equal types can shed its casts only if that leaves no `?`.
static bool mustStayDynamic(linalg::LinalgOp op) {
  auto isDynamic = [](Value value) {
    return isa<TensorType>(value.getType()) &&
           ShapedType::isDynamicShape(getShapeBeforeCast(value));
  };
  bool onlyMovesData = !isa<linalg::FillOp>(op.getOperation()) &&
                       op.getBlock()->without_terminator().empty();
  return (onlyMovesData || needsEqualTypes(op)) &&
         llvm::any_of(op->getOperands(), isDynamic);
}

//===----------------------------------------------------------------------===//
// The lists
//===----------------------------------------------------------------------===//

bool subfloor::mustStayAsItIs(Operation *op) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return hasUnequalExtents(op) || mustStayDynamic(structured);
  return isDynamicElementwise(op) || hasInexactComplexFolder(op) ||
         isAmbiguousSlice(op) || cannotBeStatic(op) || isSlicedUnPack(op);
}

static bool always(Operation *) { return true; }

bool subfloor::rewritesWrongly(StringRef pattern, Operation *op) {
  using Predicate = bool (*)(Operation *);
  static constexpr std::pair<StringLiteral, Predicate> kFaults[] = {
      {"::IndexCastOfIndexCast", undoesNarrowingCast},
      {"::IndexCastUIOfIndexCastUI", undoesNarrowingCast},
      // Two roundings become one.
      {"::TruncFSIToFPToSIToFP", always},
      {"::TruncFUIToFPToUIToFP", always},
      {"::TensorCastExtractSlice", castsSliceThatCannotBeStatic},
      {"CollapseShapeOpMemRefCastFolder", collapsesEmptyBuffer},
      {"::ConvertToStaticExpandShape", statesUnknownExtent},
      {"::ReinterpretCastOpConstantFolder", hasNegativeSize},
      {"::FoldInsertPadIntoFill", hasStrides},
      // The body gets the value of the wrong branch if the condition forwards
      // it twice (llvm/llvm-project#219456), and may get one it cannot see.
      {"::WhileMoveIfDown", always},
      {"::SimplifyTrivialLoops", hasDistantBounds},
      {"::ForOpTensorCastFolder", mayChangeShape},
      {"::FoldTensorCastOfOutputIntoForallOp", insertsOutOfOrder},
      {"::FoldFillWithCopy", convertsElements},
      // A `?` is cast to the extent of another operand, unchecked (R6).
      {"::InferStaticShapeOfOperands", always},
      // This one counts on the one above to make the types equal again.
      {"::FoldTensorCastConsumerOp", castsOpThatNeedsEqualTypes},
  };
  return llvm::any_of(kFaults, [&](const auto &fault) {
    return pattern.ends_with(fault.first) && fault.second(op);
  });
}
