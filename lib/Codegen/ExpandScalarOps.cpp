//===- ExpandScalarOps.cpp - Expanding what kernels did not take ----------===//

#include "KernelBody.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "subfloor/Codegen/Passes.h"
#include "subfloor/Support/Status.h"

namespace subfloor {
#define GEN_PASS_DEF_EXPANDSCALAROPSPASS
#include "subfloor/Codegen/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Narrows a float64 so that a later rounding to bfloat16 is as good as the
/// only one: toward zero, with the last bit set if anything was lost.
static Expr roundToOddFloat32(Expr x) {
  Expr nearest = x.toFloat(x.getBuilder().getF32Type());
  Expr back = nearest.toFloat(x.getElementType());
  Expr isAway = back.apply<math::AbsFOp>() > x.apply<math::AbsFOp>();
  return ((nearest.getBits() - isAway.resize(32)) | (back != x).resize(32))
      .asFloat(nearest.getElementType());
}

/// The same for an integer, to float64.
static Expr roundToOddFloat64(Expr x, bool isSigned) {
  constexpr int64_t kLost = 0x7FF;
  Expr wide = x.resize(64, isSigned);
  Expr isExact =
      isSigned ? ((wide + (int64_t{1} << 53)) >> 54) == 0 : (wide >> 53) == 0;
  Expr sticky = (wide | ((wide & kLost) + kLost)) & ~kLost;
  return isExact.select(wide, sticky)
      .toFloat(x.getBuilder().getF64Type(), isSigned);
}

static Expr roundToBFloat16(Expr x) {
  if (x.getWidth() == 64)
    x = roundToOddFloat32(x);
  Expr bits = x.getBits();
  Expr rounded = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
  return (x != x)
      .select(bits.like(0x7FC0), rounded)
      .resize(16)
      .asFloat(x.getBuilder().getBF16Type());
}

/// Returns null if `op` is no conversion from or to bfloat16.
static Value expandBFloat16(ImplicitLocOpBuilder &builder, Operation *op) {
  Expr x(builder, op->getOperand(0));
  Type target = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::ExtFOp>(op) && x.getElementType().isBF16())
    return (x.getBits().resize(32) << 16)
        .asFloat(builder.getF32Type())
        .toFloat(target);
  if (!target.isBF16() || x.getWidth() > 64)
    return {};
  if (auto truncation = dyn_cast<arith::TruncFOp>(op))
    return truncation.getRoundingmode() ? Value() : roundToBFloat16(x);
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return roundToBFloat16(roundToOddFloat64(x, isa<arith::SIToFPOp>(op)));
  return {};
}

namespace {

struct ExpandScalarOpsPass
    : subfloor::impl::ExpandScalarOpsPassBase<ExpandScalarOpsPass> {
  using ExpandScalarOpsPassBase::ExpandScalarOpsPassBase;

  template <typename Expand>
  void replaceEach(Expand expand) {
    using OpT = typename llvm::function_traits<Expand>::template arg_t<1>;
    getOperation()->walk([&](OpT op) {
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      if (Value replacement = expand(builder, op)) {
        op->getResult(0).replaceAllUsesWith(replacement);
        op->erase();
      }
    });
  }

  void runOnOperation() override {
    replaceEach([](ImplicitLocOpBuilder &builder,
                   exec::FloorDivOp op) -> Value {
      return emitPlainDivision({builder, op.getLhs()}, {builder, op.getRhs()},
                               describeDivision(op));
    });
    replaceEach([](ImplicitLocOpBuilder &builder, exec::RequireOp op) -> Value {
      cf::AssertOp::create(builder, op.getCondition(), op.getMessageAttr());
      return op.getValue();
    });
    replaceEach([](ImplicitLocOpBuilder &builder, Operation *op) -> Value {
      return isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp,
                 arith::UIToFPOp>(op) &&
                     !isa<TensorType>(op->getResult(0).getType())
                 ? expandBFloat16(builder, op)
                 : Value();
    });
    if (!locateMessages)
      return;
    getOperation()->walk([](cf::AssertOp op) {
      if (getStatusOfError(op.getMsg()) != SUBFLOOR_ASSERTION_FAILED)
        op.setMsg(exec::formatLocation(op.getLoc()) + ": " + op.getMsg().str());
    });
  }
};

} // namespace
