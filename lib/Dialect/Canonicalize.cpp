//===- Canonicalize.cpp - Making the ops more static (F3) -----------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "subfloor/Dialect/ConstantData.h"
#include "subfloor/Dialect/ResultDTypes.h"
#include "subfloor/Dialect/Shapes.h"

using namespace mlir;
using namespace subfloor;

/// Replaces `op` by a copy of the given shape, after `update` has edited it.
template <typename OpT>
static void replaceWithRefined(PatternRewriter &rewriter, OpT op,
                               ArrayRef<int64_t> shape,
                               function_ref<void(OpT)> update) {
  OpT refined = op.clone();
  for (Value result : refined->getResults())
    result.setType(op.getType().clone(shape));
  update(refined);
  rewriter.insert(refined);
  rewriter.replaceOp(
      op, llvm::map_to_vector(refined->getResults(), [&](Value result) {
        return rewriter.createOrFold<tensor::CastOp>(op.getLoc(), op.getType(),
                                                     result);
      }));
}

/// The entries of the shape operand that the result type leaves open, if
/// sizes can say all that the operand does.
template <typename OpT>
static std::optional<SmallVector<Value>>
getShapeAsSizes(OpT op, ArrayRef<int64_t> knownShape) {
  if (ConstantData::get(op.getShape()))
    return SmallVector<Value>();
  auto entries = op.getShape().template getDefiningOp<tensor::FromElementsOp>();
  if (!entries)
    return std::nullopt;
  SmallVector<Value> sizes;
  for (auto [entry, extent] :
       llvm::zip_equal(entries.getElements(), knownShape)) {
    if (ShapedType::isDynamic(extent))
      sizes.push_back(entry);
    else if (!getConstantIntValue(entry))
      return std::nullopt;
  }
  return sizes;
}

/// Moves constant extents into the result type.
template <typename OpT>
static LogicalResult refineCreatedShape(OpT op, PatternRewriter &rewriter) {
  auto shape = llvm::expectedToOptional(op.getKnownShape());
  if (!shape)
    return failure();

  std::optional<SmallVector<Value>> sizes;
  if (op.getShape()) {
    sizes = getShapeAsSizes(op, *shape);
  } else if (op.getType().getShape() != ArrayRef(*shape)) {
    sizes.emplace();
    auto size = op.getSizes().begin();
    for (auto [before, after] : llvm::zip(op.getType().getShape(), *shape)) {
      if (ShapedType::isDynamic(after))
        sizes->push_back(*size);
      size += ShapedType::isDynamic(before);
    }
  }
  if (!sizes)
    return failure();
  replaceWithRefined<OpT>(rewriter, op, *shape, [&](OpT refined) {
    refined.getShapeMutable().clear();
    refined.getSizesMutable().assign(*sizes);
  });
  return success();
}

/// Reads an operand before the cast that erased its length, if that is right.
template <typename OpT>
static LogicalResult absorbOperandCasts(OpT op, PatternRewriter &rewriter) {
  for (OpOperand &operand : op->getOpOperands()) {
    auto erasure = operand.get().getDefiningOp<tensor::CastOp>();
    if (!tensor::canFoldIntoConsumerOp(erasure))
      continue;
    TensorType type = erasure.getSource().getType();
    bool isShape = op.getShape() && &operand == &op->getOpOperands().back();
    if (!type.hasStaticShape() ||
        type.getNumElements() != (isShape ? op.getType().getRank() : 1))
      continue;
    rewriter.modifyOpInPlace(op, [&] { operand.set(erasure.getSource()); });
    return success();
  }
  return failure();
}

/// Gives the uses that cannot observe the place a copy of the op without one,
/// which they can fold and fuse with (P1).
template <typename OpT>
static LogicalResult dropUnobservedPlace(OpT op, PatternRewriter &rewriter) {
  if (!op.getPlace() || llvm::all_of(op->getUses(), canObservePlace))
    return failure();
  OpT unplaced = op.clone();
  unplaced.removePlaceAttr();
  rewriter.insert(unplaced);
  rewriter.replaceUsesWithIf(
      op.getResult(), unplaced.getResult(),
      [](OpOperand &use) { return !canObservePlace(use); });
  return success();
}

static LogicalResult makeValueLiteral(FillConstantOp op,
                                      PatternRewriter &rewriter) {
  std::optional<Scalar> value = op.getConstantValue();
  // A literal that does not fit would be invalid, so that stays an operand.
  if (!op.getDynamicValue() || !value ||
      llvm::errorToBool(value->convertTo(op.getDtype()).takeError()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getDynamicValueMutable().clear();
    op.setStaticValueAttr(value->toAttribute(op.getContext()));
  });
  return success();
}

/// Takes in what casts of the operands have erased, and refines the result.
template <typename OpT>
static LogicalResult refineBroadcastShape(OpT op, PatternRewriter &rewriter) {
  auto shape = llvm::expectedToOptional(op.getKnownShape());
  bool absorbs =
      canAbsorbCasts(op) && llvm::any_of(op->getOperands(), [](Value operand) {
        return tensor::canFoldIntoConsumerOp(
            operand.getDefiningOp<tensor::CastOp>());
      });
  if (!shape || (op.getType().getShape() == ArrayRef(*shape) && !absorbs))
    return failure();
  replaceWithRefined<OpT>(rewriter, op, *shape, [&](OpT refined) {
    if (absorbs)
      (void)tensor::foldTensorCast(refined);
  });
  return success();
}

/// A floored quotient alone has one form, so that equal ones are merged.
static LogicalResult dropUnusedRemainder(DivModOp op,
                                         PatternRewriter &rewriter) {
  if (op.getRounding() != Rounding::Floor || !op.getRemainder().use_empty())
    return failure();
  Value quotient = FloorDivOp::create(rewriter, op.getLoc(), op.getType(),
                                      op.getLhs(), op.getRhs(), op.getDtype(),
                                      op.getOnZero(), op.getBroadcast());
  rewriter.replaceOp(op, {quotient, quotient});
  return success();
}

/// Answers `tensor.dim` from the operands, with the op's checks.
template <typename OpT>
static LogicalResult resolveDims(OpT op, PatternRewriter &rewriter) {
  SmallVector<tensor::DimOp> queries;
  for (Operation *user : op->getUsers()) {
    auto query = dyn_cast<tensor::DimOp>(user);
    if (query && op.getType().getRank() > 0)
      queries.push_back(query);
    // If a division is computed anyway, asking its operands gains nothing, and
    // would repeat the checks all the way up a chain.
    else if (isa<DivisionOpInterface>(op.getOperation()))
      return failure();
  }
  ReifiedRankedShapedTypeDims shapes;
  if (queries.empty() || failed(op.reifyResultShapes(rewriter, shapes)))
    return failure();

  SmallVector<Value> extents =
      getValueOrCreateConstantIndexOp(rewriter, op.getLoc(), shapes.front());
  for (tensor::DimOp query : queries) {
    rewriter.setInsertionPoint(query);
    Location loc = query.getLoc();
    Value extent = extents.front();
    for (size_t dim = 1; dim < extents.size(); ++dim) {
      Value isAsked = rewriter.createOrFold<arith::CmpIOp>(
          loc, arith::CmpIPredicate::eq, query.getIndex(),
          arith::ConstantIndexOp::create(rewriter, loc, dim));
      extent = rewriter.createOrFold<arith::SelectOp>(loc, isAsked,
                                                      extents[dim], extent);
    }
    rewriter.replaceOp(query, extent);
  }
  return success();
}

/// Once a type is refined, upstream answers `tensor.dim` from it and the checks
/// are lost, so resolving comes first.
constexpr unsigned kResolveBenefit = 3, kRefineBenefit = 2;

template <typename OpT>
static void addCreationPatterns(RewritePatternSet &patterns) {
  patterns.add(refineCreatedShape<OpT>, kRefineBenefit);
  patterns.add(absorbOperandCasts<OpT>);
  patterns.add(dropUnobservedPlace<OpT>);
  patterns.add(resolveDims<OpT>, kResolveBenefit);
}

template <typename OpT>
static void addDivisionPatterns(RewritePatternSet &patterns) {
  patterns.add(refineBroadcastShape<OpT>, kRefineBenefit);
  patterns.add(resolveDims<OpT>, kResolveBenefit);
}

void FillConstantOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                 MLIRContext *) {
  addCreationPatterns<FillConstantOp>(patterns);
  patterns.add(makeValueLiteral);
}

void EmptyOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                          MLIRContext *) {
  addCreationPatterns<EmptyOp>(patterns);
}

void FloorDivOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                             MLIRContext *) {
  addDivisionPatterns<FloorDivOp>(patterns);
}

void DivModOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                           MLIRContext *) {
  addDivisionPatterns<DivModOp>(patterns);
  patterns.add(dropUnusedRemainder);
}

LogicalResult CheckOp::canonicalize(CheckOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

void SubfloorDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  populateResultDTypePatterns(patterns);
}
