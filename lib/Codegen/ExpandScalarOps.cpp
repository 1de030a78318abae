//===- ExpandScalarOps.cpp - Expanding what kernels did not take ----------===//

#include "BFloat16.h"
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
