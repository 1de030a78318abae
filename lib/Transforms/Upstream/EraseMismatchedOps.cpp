//===- EraseMismatchedOps.cpp - Ops that folding would make invalid -------===//

#include "FaultyRewrites.h"
#include "subfloor/Transforms/Upstream/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_ERASEMISMATCHEDOPSPASS
#include "subfloor/Transforms/Upstream/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

namespace {

struct EraseMismatchedOpsPass
    : subfloor::impl::EraseMismatchedOpsPassBase<EraseMismatchedOpsPass> {
  void runOnOperation() override {
    getOperation()->walk([](linalg::LinalgOp op) {
      if (op.hasPureBufferSemantics() && hasUnequalExtents(op.getOperation()))
        op.erase();
    });
  }
};

} // namespace
