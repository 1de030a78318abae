//===- ExpandBFloat16.cpp - Exact bfloat16 conversions --------------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "subfloor/Exec/BFloat16.h"
#include "subfloor/Transforms/Upstream/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_EXPANDBFLOAT16PASS
#include "subfloor/Transforms/Upstream/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Returns null if LLVM does the conversion `op` well.
static Value expand(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Expr x(builder, op->getOperand(0));
  Type target = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::ExtFOp>(op))
    return x.getElementType().isBF16() ? widenBFloat16(x).toFloat(target)
                                       : Value();
  auto truncation = dyn_cast<arith::TruncFOp>(op);
  if (truncation && truncation.getRoundingmode())
    return {};
  // A GPU has an instruction for this one.
  if (truncation && target.isF16() && x.isVector() && x.getWidth() == 64 &&
      !op->getParentOfType<gpu::GPUModuleOp>())
    return roundToOddFloat32(x).toFloat(target);
  if (!target.isBF16() || x.getWidth() > 64)
    return {};
  if (truncation)
    return roundToBFloat16(x);
  return roundToBFloat16(x, isa<arith::SIToFPOp>(op));
}

namespace {

struct ExpandBFloat16Pass
    : subfloor::impl::ExpandBFloat16PassBase<ExpandBFloat16Pass> {
  void runOnOperation() override {
    getOperation()->walk([](Operation *op) {
      if (!isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp,
               arith::UIToFPOp>(op) ||
          isa<TensorType>(op->getResult(0).getType()))
        return;
      if (Value replacement = expand(op)) {
        op->getResult(0).replaceAllUsesWith(replacement);
        op->erase();
      }
    });
  }
};

} // namespace
