//===- PrepareTransfers.cpp - Vector transfers before bufferization -------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "subfloor/Transforms/Upstream/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_PREPARETRANSFERSPASS
#include "subfloor/Transforms/Upstream/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Bufferization overlooks a mask that is an operand. If the vector is as large
/// as the tensor, it drops the elements that the mask leaves out. A dynamic
/// shape keeps it from that conclusion.
static void hideShape(vector::TransferWriteOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getShapedType());
  if (!op.getMask() || !type || !type.hasStaticShape())
    return;
  Type dynamic = type.clone(SmallVector(type.getRank(), ShapedType::kDynamic));
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op.getBaseMutable().set(
      tensor::CastOp::create(builder, dynamic, op.getBase()));
  op.getResult().setType(cast<RankedTensorType>(dynamic));
  builder.setInsertionPointAfter(op);
  auto restored = tensor::CastOp::create(builder, type, op.getResult());
  op.getResult().replaceAllUsesExcept(restored, restored);
}

/// The vectoriser reads a tensor of one element anew for each tile. Once that
/// is a buffer, nothing shows that a divisor is the same for all tiles.
static void readOnce(vector::TransferReadOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getShapedType());
  if (!type || !type.hasStaticShape() || type.getNumElements() != 1 ||
      op.getMask() || op.hasOutOfBoundsDim())
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op.getContext());
  builder.setInsertionPointAfterValue(op.getBase());
  SmallVector<Value> zeros(type.getRank(),
                           arith::ConstantIndexOp::create(builder, 0));
  Value element = tensor::ExtractOp::create(builder, op.getBase(), zeros);
  builder.setInsertionPoint(op);
  op.replaceAllUsesWith(
      Value(vector::BroadcastOp::create(builder, op.getType(), element)));
  op.erase();
}

namespace {

struct PrepareTransfersPass
    : subfloor::impl::PrepareTransfersPassBase<PrepareTransfersPass> {
  void runOnOperation() override {
    // Bufferization crashes if a write under `vector.mask` needs a copy.
    RewritePatternSet patterns(&getContext());
    vector::populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    getOperation()->walk(hideShape);
    getOperation()->walk(readOnce);
  }
};

} // namespace
