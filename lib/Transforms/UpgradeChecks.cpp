//===- UpgradeChecks.cpp - Checks that version 1 stored -------------------===//

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "subfloor/Support/Status.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_UPGRADECHECKSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static void upgrade(cf::AssertOp op) {
  // These are the kinds that version 1 could leave in a folded program.
  for (ErrorKind kind : {ErrorKind::ShapeMismatch, ErrorKind::BadExtent}) {
    StringRef detail = op.getMsg();
    if (!detail.consume_front(
            formatError(static_cast<SubfloorStatus>(kind), "")))
      continue;
    OpBuilder builder(op);
    CheckOp::create(builder, op.getLoc(), op.getArg(), kind, detail);
    return op.erase();
  }
}

namespace {

struct UpgradeChecksPass
    : subfloor::impl::UpgradeChecksPassBase<UpgradeChecksPass> {
  void runOnOperation() override { getOperation()->walk(upgrade); }
};

} // namespace
