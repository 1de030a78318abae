//===- LowerAffine.cpp - Affine maps without overflow ---------------------===//
//
// Upstream lowers `ceildiv` to a signed division of the dividend's magnitude,
// which overflows for the most negative one (llvm/llvm-project#215696). Both of
// its divisions take a magnitude and a positive divisor, so unsigned ones are
// right.
//
//===----------------------------------------------------------------------===//

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/PassManager.h"
#include "subfloor/Transforms/Upstream/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_LOWERAFFINEEXACTLYPASS
#include "subfloor/Transforms/Upstream/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

namespace {

struct LowerAffineExactlyPass
    : subfloor::impl::LowerAffineExactlyPassBase<LowerAffineExactlyPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    createLowerAffinePass()->getDependentDialects(registry);
  }

  void runOnOperation() override {
    DenseSet<Operation *> original;
    getOperation()->walk([&](arith::DivSIOp op) { original.insert(op); });
    OpPassManager pm(getOperation()->getName());
    pm.addPass(createLowerAffinePass());
    if (failed(runPipeline(pm, getOperation())))
      return signalPassFailure();
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](arith::DivSIOp op) {
      if (original.contains(op))
        return;
      rewriter.setInsertionPoint(op);
      rewriter.replaceOpWithNewOp<arith::DivUIOp>(op, op.getLhs(), op.getRhs());
    });
  }
};

} // namespace
