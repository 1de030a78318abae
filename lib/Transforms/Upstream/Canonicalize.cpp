//===- Canonicalize.cpp - Upstream's canonicalizer, less its faults -------===//

#include "FaultyRewrites.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/Passes.h"
#include "subfloor/Transforms/Upstream/Passes.h"

namespace mlir {
#define GEN_PASS_DEF_CANONICALIZER
#include "mlir/Transforms/Passes.h.inc"
} // namespace mlir

namespace subfloor {
#define GEN_PASS_DEF_CANONICALIZEPASS
#include "subfloor/Transforms/Upstream/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static RewritePatternSet getCanonicalizationPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  for (Dialect *dialect : context->getLoadedDialects())
    dialect->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName name : context->getRegisteredOperations())
    name.getCanonicalizationPatterns(patterns, context);
  return patterns;
}

static LogicalResult fold(Operation *op, PatternRewriter &rewriter) {
  SmallVector<Value> results;
  if (failed(rewriter.tryFold(op, results)))
    return failure();
  // An op that has folded in place has no replacement, but has changed.
  if (results.empty())
    rewriter.modifyOpInPlace(op, [] {});
  else
    rewriter.replaceOp(op, results);
  return success();
}

namespace {

/// Folds an op or applies one of the given patterns, as the greedy driver
/// would. The driver itself cannot be told to pass over an op.
struct SimplifyUnlessFaulty : RewritePattern {
  SimplifyUnlessFaulty(MLIRContext *context, PatternApplicator &applicator)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context),
        applicator(applicator) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (mustStayAsItIs(op))
      return failure();
    if (succeeded(fold(op, rewriter)))
      return success();
    return applicator.matchAndRewrite(op, rewriter, [&](const Pattern &each) {
      return !rewritesWrongly(each.getDebugName(), op);
    });
  }

  PatternApplicator &applicator;
};

} // namespace

/// Fails if the IR has not settled, which leaves it valid all the same.
static LogicalResult canonicalize(Operation *root,
                                  const FrozenRewritePatternSet &patterns,
                                  GreedyRewriteConfig config) {
  PatternApplicator applicator(patterns);
  applicator.applyDefaultCostModel();
  RewritePatternSet guarded(root->getContext());
  guarded.add<SimplifyUnlessFaulty>(root->getContext(), applicator);
  return applyPatternsGreedily(root, std::move(guarded),
                               config.enableFolding(false));
}

namespace {

struct CanonicalizePass
    : subfloor::impl::CanonicalizePassBase<CanonicalizePass> {
  void runOnOperation() override {
    (void)canonicalize(
        getOperation(), getCanonicalizationPatterns(&getContext()),
        GreedyRewriteConfig()
            .setUseTopDownTraversal()
            .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal));
  }
};

/// The same, with the name and the options of upstream's pass.
struct DropInCanonicalizer
    : mlir::impl::CanonicalizerBase<DropInCanonicalizer> {
  LogicalResult initialize(MLIRContext *context) override {
    patterns = FrozenRewritePatternSet(getCanonicalizationPatterns(context),
                                       disabledPatterns, enabledPatterns);
    return success();
  }

  void runOnOperation() override {
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal(topDownProcessingEnabled)
        .setRegionSimplificationLevel(regionSimplifyLevel)
        .setMaxIterations(maxIterations)
        .setMaxNumRewrites(maxNumRewrites);
    if (failed(canonicalize(getOperation(), patterns, config)) &&
        testConvergence)
      signalPassFailure();
  }

  FrozenRewritePatternSet patterns;
};

} // namespace

void subfloor::replaceUpstreamCanonicalizer() {
  // The registry refuses a second pass of one name, so the entry is rewritten.
  registerCanonicalizerPass();
  auto *entry = const_cast<PassInfo *>(PassInfo::lookup("canonicalize"));
  *entry = PassInfo(entry->getPassArgument(), entry->getPassDescription(),
                    [] { return std::make_unique<DropInCanonicalizer>(); });
}
