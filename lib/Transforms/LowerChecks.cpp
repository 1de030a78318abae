//===- LowerChecks.cpp - Checks outside kernels ---------------------------===//

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Exec/Expr.h"
#include "subfloor/Support/Status.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_LOWERCHECKSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static Expr isAnySet(Expr lanes) {
  return lanes.reduce(vector::CombiningKind::OR);
}

static void lowerRequire(exec::RequireOp op) {
  auto mask = dyn_cast<vector::MaskOp>(op->getParentOp());
  Operation *outer = mask ? mask.getOperation() : op;
  // The text of a `vector.mask` keeps only its own location.
  ImplicitLocOpBuilder builder(outer->getLoc(), outer);
  Expr failures = Expr(builder, op.getCondition()) == 0;
  if (mask) {
    // Only a tail or a failure should pay for computing the mask.
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, isAnySet(failures)).thenBlock());
    failures = Expr(builder, mask.getMask()) & failures;
  }
  CheckOp::create(builder, isAnySet(failures) ^ 1, op.getKind(),
                  op.getDetail());
  outer->getResult(0).replaceAllUsesWith(op.getValue());
  outer->erase();
}

/// A check is a call of the runtime. In a loop, only a failure should pay for
/// it.
static void branchAroundInLoop(CheckOp op) {
  if (!isa<scf::ForOp, scf::WhileOp>(op->getParentOp()))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto branch =
      scf::IfOp::create(builder, Expr(builder, op.getCondition()) ^ 1);
  op->moveBefore(branch.thenYield());
  builder.setInsertionPoint(op);
  op.getConditionMutable().set(Expr(builder, op.getCondition()).like(0));
}

static void lowerToAssert(CheckOp op, bool locateMessage) {
  std::string message =
      formatError(static_cast<SubfloorStatus>(op.getKind()), op.getDetail());
  if (std::string location = exec::formatLocation(op.getLoc());
      locateMessage && !location.empty())
    message = location + ": " + message;
  OpBuilder builder(op);
  cf::AssertOp::create(builder, op.getLoc(), op.getCondition(), message);
  op.erase();
}

namespace {

struct LowerChecksPass : subfloor::impl::LowerChecksPassBase<LowerChecksPass> {
  using LowerChecksPassBase::LowerChecksPassBase;

  void runOnOperation() override {
    SmallVector<exec::RequireOp> checks;
    getOperation()->walk([&](exec::RequireOp op) {
      if (!isa<exec::KernelOp>(op->getParentOp()))
        checks.push_back(op);
    });
    llvm::for_each(checks, lowerRequire);
    getOperation()->walk([&](CheckOp op) {
      if (toAsserts)
        lowerToAssert(op, locateMessages);
      else
        branchAroundInLoop(op);
    });
  }
};

} // namespace
