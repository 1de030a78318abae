//===- LowerVectors.cpp - The vector ops of a vectorised program ----------===//

#include "VectorTransfers.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_LOWERVECTORSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace mlir::vector;
using namespace subfloor;

/// Leaves transfers whose masks are operands, and whose dimensions are in the
/// order of the buffer's.
static void simplifyTransfers(RewritePatternSet &patterns) {
  populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  populateVectorTransferPermutationMapLoweringPatterns(patterns);
}

static void lowerReductions(RewritePatternSet &patterns) {
  populateVectorContractLoweringPatterns(patterns, VectorContractLowering::Dot);
  populateVectorMultiReductionLoweringPatterns(
      patterns, VectorMultiReductionLowering::InnerReduction);
  populateVectorScanLoweringPatterns(patterns);
}

static void lowerTransfers(RewritePatternSet &patterns) {
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorToSCFConversionPatterns(
      patterns, VectorTransferToSCFOptions().enableFullUnroll());
  populateRowTransferPatterns(patterns, /*benefit=*/2);
}

/// Leaves the ops that convert to the LLVM dialect one to one.
static void lowerToRows(RewritePatternSet &patterns) {
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/false);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);
}

/// The generated kernels are not `func.func`s, and need no lowering.
static SmallVector<Operation *> findVectorOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  for (auto function : module.getOps<func::FuncOp>())
    function.walk([&](Operation *op) {
      if (isa_and_present<VectorDialect>(op->getDialect()))
        ops.push_back(op);
    });
  return ops;
}

/// Rewrites only vector ops, as some folders of other ops are faulty. The
/// driver misses new ops within new regions, so it runs until nothing changes.
static LogicalResult rewriteVectorOps(ModuleOp module,
                                      const FrozenRewritePatternSet &patterns) {
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  for (bool changed = true; changed;)
    if (failed(applyOpPatternsGreedily(findVectorOps(module), patterns, config,
                                       &changed)))
      return failure();
  return success();
}

namespace {

struct LowerVectorsPass
    : subfloor::impl::LowerVectorsPassBase<LowerVectorsPass> {
  void runOnOperation() override {
    if (findVectorOps(getOperation()).empty())
      return markAllAnalysesPreserved();
    for (auto populate :
         {simplifyTransfers, lowerReductions, lowerTransfers, lowerToRows}) {
      RewritePatternSet patterns(&getContext());
      populate(patterns);
      if (failed(rewriteVectorOps(getOperation(), std::move(patterns))))
        return signalPassFailure();
    }
  }
};

} // namespace
