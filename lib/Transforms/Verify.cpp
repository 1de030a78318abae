//===- Verify.cpp - The end of a stage ------------------------------------===//

#include "mlir/IR/Verifier.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_VERIFYPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

namespace {

struct VerifyPass : subfloor::impl::VerifyPassBase<VerifyPass> {
  void runOnOperation() override {
    if (mlir::failed(mlir::verify(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
