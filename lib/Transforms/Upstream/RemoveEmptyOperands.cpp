//===- RemoveEmptyOperands.cpp - Ops on tensors with no elements ----------===//
//
// Bufferization turns these ops into views that the verifier refuses: a subview
// that starts at the end of its buffer, or a collapse of `0x?` into `0`.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "subfloor/Transforms/Upstream/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_REMOVEEMPTYOPERANDSPASS
#include "subfloor/Transforms/Upstream/Passes.h.inc"
} // namespace subfloor

using namespace mlir;

static bool isEmpty(Value tensor) {
  return llvm::is_contained(cast<ShapedType>(tensor.getType()).getShape(), 0);
}

/// Emits an extent for each `?` of the result of `op`.
static FailureOr<SmallVector<Value>> emitDynamicSizes(OpBuilder &builder,
                                                      Operation *op) {
  ReifiedRankedShapedTypeDims shapes;
  if (failed(reifyResultShapes(builder, op, shapes)))
    return failure();
  auto type = cast<ShapedType>(op->getResult(0).getType());
  SmallVector<Value> sizes;
  for (auto [dim, size] : llvm::enumerate(shapes.front()))
    if (type.isDynamicDim(dim))
      sizes.push_back(
          getValueOrCreateConstantIndexOp(builder, op->getLoc(), size));
  return sizes;
}

static LogicalResult replaceWithEmpty(Operation *op,
                                      PatternRewriter &rewriter) {
  FailureOr<SmallVector<Value>> sizes = emitDynamicSizes(rewriter, op);
  if (succeeded(sizes))
    rewriter.replaceOpWithNewOp<tensor::EmptyOp>(op, op->getResult(0).getType(),
                                                 *sizes);
  return sizes;
}

static LogicalResult simplifyCollapse(tensor::CollapseShapeOp op,
                                      PatternRewriter &rewriter) {
  return isEmpty(op.getSrc()) ? replaceWithEmpty(op, rewriter) : failure();
}

static LogicalResult simplifyConcat(tensor::ConcatOp op,
                                    PatternRewriter &rewriter) {
  auto inputs = llvm::filter_to_vector(op.getInputs(), [&](Value input) {
    return cast<ShapedType>(input.getType()).getDimSize(op.getDim()) != 0;
  });
  // If an input is empty in another dimension, then so is the result.
  if (inputs.empty() || isEmpty(op) || llvm::any_of(inputs, isEmpty))
    return replaceWithEmpty(op, rewriter);
  if (inputs.size() == op.getInputs().size())
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.getInputsMutable().assign(inputs); });
  return success();
}

/// With no source, all that remains is the padding.
static LogicalResult simplifyPad(tensor::PadOp op, PatternRewriter &rewriter) {
  if (!isEmpty(op.getSource()))
    return failure();
  FailureOr<SmallVector<Value>> sizes = emitDynamicSizes(rewriter, op);
  if (failed(sizes))
    return failure();
  auto padding =
      tensor::GenerateOp::create(rewriter, op.getLoc(), op.getType(), *sizes);
  rewriter.inlineRegionBefore(op.getRegion(), padding.getBody(),
                              padding.getBody().end());
  rewriter.replaceOp(op, padding);
  return success();
}

namespace {

struct RemoveEmptyOperandsPass
    : subfloor::impl::RemoveEmptyOperandsPassBase<RemoveEmptyOperandsPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(simplifyCollapse);
    patterns.add(simplifyConcat);
    patterns.add(simplifyPad);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};

} // namespace
