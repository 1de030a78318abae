//===- LowerDynamicElementwise.cpp - Out of the way of bad folds ----------===//

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "subfloor/Transforms/Upstream/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_LOWERDYNAMICELEMENTWISEPASS
#include "subfloor/Transforms/Upstream/Passes.h.inc"
} // namespace subfloor

using namespace mlir;

static bool isDynamicTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

namespace {

struct LowerDynamicElementwisePass
    : subfloor::impl::LowerDynamicElementwisePassBase<
          LowerDynamicElementwisePass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    ConversionTarget target(getContext());
    target.markUnknownOpDynamicallyLegal([](Operation *op) {
      return !OpTrait::hasElementwiseMappableTraits(op) ||
             op->getNumOperands() == 0 ||
             !llvm::all_of(op->getOperandTypes(), isDynamicTensor);
    });
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns), config)))
      signalPassFailure();
  }
};

} // namespace
