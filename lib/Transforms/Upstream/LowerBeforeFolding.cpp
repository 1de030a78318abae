//===- LowerBeforeFolding.cpp - Out of the way of faulty folders ----------===//
//
// Most of upstream's passes fold the ops that they meet. An op whose folder is
// faulty is therefore lowered before any of them runs.
//
//===----------------------------------------------------------------------===//

#include "FaultyRewrites.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "subfloor/Transforms/Upstream/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_LOWERCOMPLEXARITHMETICPASS
#define GEN_PASS_DEF_LOWERDYNAMICELEMENTWISEPASS
#include "subfloor/Transforms/Upstream/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static LogicalResult lowerWithoutFolding(Operation *root,
                                         bool (*shouldLower)(Operation *),
                                         RewritePatternSet patterns) {
  ConversionTarget target(*root->getContext());
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return !shouldLower(op); });
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(root, target, std::move(patterns), config);
}

namespace {

struct LowerComplexArithmeticPass
    : subfloor::impl::LowerComplexArithmeticPassBase<
          LowerComplexArithmeticPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateComplexToStandardConversionPatterns(patterns);
    if (failed(lowerWithoutFolding(getOperation(), hasInexactComplexFolder,
                                   std::move(patterns))))
      signalPassFailure();
  }
};

struct LowerDynamicElementwisePass
    : subfloor::impl::LowerDynamicElementwisePassBase<
          LowerDynamicElementwisePass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    if (failed(lowerWithoutFolding(getOperation(), isDynamicElementwise,
                                   std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace
