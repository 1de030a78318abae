//===- Fuse.cpp - Fusing elementwise ops into kernels ---------------------===//

#include "KernelEligibility.h"
#include "MergeKernels.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Runtime/ABI.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_FUSEPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Each of upstream's fusions copies both bodies, so without a bound a chain of
/// ops would take quadratic time. `mergeKernels` joins the pieces.
constexpr size_t kMaxFusedOps = 24;

static size_t countOps(linalg::LinalgOp op) {
  return op.getBlock()->getOperations().size() - 1;
}

static size_t countOperands(linalg::LinalgOp op) {
  return op->getNumOperands() + getCaptures(op).size();
}

/// Whether `producer`, whose result reaches `use`, should be computed there.
static bool isWorthFusing(linalg::GenericOp producer, OpOperand &use) {
  auto consumer = dyn_cast<linalg::GenericOp>(use.getOwner());
  if (!consumer || !consumer.isDpsInput(&use) ||
      producer.getNumResults() != 1 ||
      countOperands(producer) + countOperands(consumer) - 2 >
          runtime::kMaxOperands ||
      !canBeKernel(producer))
    return false;
  // A producer that only moves data costs nothing to repeat.
  if (countOps(producer) == 0)
    return canBeKernel(consumer);
  // Nor does work on one element, which a kernel does before its loop. But a
  // check must not come to depend on whether the consumer has any elements.
  bool isFreeToRepeat = producer.getNumLoops() == 0 &&
                        consumer.getNumLoops() > 0 &&
                        producer.getBody()->getOps<exec::RequireOp>().empty();
  return (isFreeToRepeat ||
          (producer->hasOneUse() &&
           consumer.getMatchingIndexingMap(&use).isPermutation())) &&
         producer->getBlock() == consumer->getBlock() &&
         countOps(producer) + countOps(consumer) <= kMaxFusedOps &&
         canBeKernel(consumer);
}

static bool shouldFuse(OpOperand *use) {
  auto producer = use->get().getDefiningOp<linalg::GenericOp>();
  return producer && isWorthFusing(producer, *use);
}

static Value createInit(OpBuilder &builder, exec::BroadcastOp broadcast) {
  SmallVector<Value> dynamicSizes;
  for (auto [dim, size] : llvm::enumerate(broadcast.getSizes()))
    if (broadcast.getShapedType().isDynamicDim(dim))
      dynamicSizes.push_back(size);
  return tensor::EmptyOp::create(builder, broadcast.getLoc(),
                                 broadcast.getShapedType(), dynamicSizes);
}

static LogicalResult broadcastFill(exec::BroadcastOp op,
                                   PatternRewriter &rewriter) {
  auto fill = op.getSource().getDefiningOp<linalg::FillOp>();
  if (!fill)
    return failure();
  rewriter.replaceOpWithNewOp<linalg::FillOp>(op, fill.getInputs(),
                                              createInit(rewriter, op));
  return success();
}

/// Upstream fuses a fill into its consumers, but not a splat.
static LogicalResult fillSplat(tensor::SplatOp op, PatternRewriter &rewriter) {
  Value init = tensor::EmptyOp::create(rewriter, op.getLoc(), op.getType(),
                                       op.getDynamicSizes());
  rewriter.replaceOpWithNewOp<linalg::FillOp>(op, op.getInput(), init);
  return success();
}

/// Broadcasts the inputs of a producer instead of its result, so that it comes
/// to stand next to its consumer.
static LogicalResult hoistBroadcast(exec::BroadcastOp op,
                                    PatternRewriter &rewriter) {
  auto producer = op.getSource().getDefiningOp<linalg::GenericOp>();
  if (!producer || !op->hasOneUse() ||
      !isWorthFusing(producer, *op->use_begin()))
    return failure();
  OpOperand *init = producer.getDpsInitOperand(0);
  if (!producer.getMatchingIndexingMap(init).isIdentity() ||
      producer.payloadUsesValueFromOperand(init))
    return failure();

  SmallVector<Value> operands;
  for (OpOperand *input : producer.getDpsInputOperands()) {
    operands.push_back(input->get());
    AffineMap map = producer.getMatchingIndexingMap(input);
    if (readsOneElement(map))
      continue;
    auto type = cast<RankedTensorType>(input->get().getType());
    SmallVector<int64_t> shape(type.getShape());
    SmallVector<Value> sizes;
    for (auto [dim, index] : llvm::enumerate(map.getResults())) {
      if (auto loop = dyn_cast<AffineDimExpr>(index)) {
        shape[dim] = op.getShapedType().getDimSize(loop.getPosition());
        sizes.push_back(op.getSizes()[loop.getPosition()]);
      } else {
        sizes.push_back(rewriter.createOrFold<tensor::DimOp>(
            op.getLoc(), input->get(), dim));
      }
    }
    operands.back() = exec::BroadcastOp::create(
        rewriter, op.getLoc(), type.clone(shape), input->get(), sizes);
  }
  operands.push_back(createInit(rewriter, op));
  rewriter.replaceOp(op, clone(rewriter, producer.getOperation(),
                               TypeRange(op.getType()), operands));
  return success();
}

/// Folds the extent of a `tensor.empty`. Upstream's pattern comes with another
/// that fusion undoes, so the driver would never stop.
static LogicalResult resolveEmptyDim(tensor::DimOp op,
                                     PatternRewriter &rewriter) {
  auto empty = op.getSource().getDefiningOp<tensor::EmptyOp>();
  std::optional<int64_t> dim = op.getConstantIndex();
  if (!empty || !dim || *dim < 0 || *dim >= empty.getType().getRank() ||
      !empty.getType().isDynamicDim(*dim))
    return failure();
  rewriter.replaceOp(op, empty.getDynamicSize(*dim));
  return success();
}

static void generalizeElementwiseOps(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](linalg::LinalgOp op) {
    rewriter.setInsertionPoint(op);
    if (!isa<linalg::FillOp>(op.getOperation()) && canBeKernel(op))
      (void)linalg::generalizeNamedOp(rewriter, op);
  });
}

/// Each use of a tensor came with a broadcast of its own. As one input it is
/// loaded once, and a divisor's reciprocal and check are shared.
static void mergeEqualInputs(Operation *root) {
  IRRewriter rewriter(root->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
  root->walk([&](linalg::GenericOp op) {
    rewriter.setInsertionPoint(op);
    (void)linalg::deduplicateOperandsAndRemoveDeadResults(
        rewriter, op, /*removeOutputs=*/false);
  });
}

namespace {

struct FusePass : subfloor::impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    MLIRContext *context = &getContext();
    generalizeElementwiseOps(getOperation());

    RewritePatternSet patterns(context);
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    linalg::populateElementwiseOpsFusionPatterns(patterns, shouldFuse);
    patterns.add(broadcastFill);
    patterns.add(fillSplat);
    patterns.add(hoistBroadcast);
    // A query of its shape would count as a second use of a producer.
    tensor::DimOp::getCanonicalizationPatterns(patterns, context);
    patterns.add(resolveEmptyDim);
    linalg::GenericOp::getCanonicalizationPatterns(patterns, context);
    context->getOrLoadDialect<exec::ExecDialect>()->getCanonicalizationPatterns(
        patterns);
    FrozenRewritePatternSet frozen(std::move(patterns));
    // A merge can leave a broadcast with one user, which lets fusion go on.
    constexpr unsigned kMaxRounds = 3;
    for (unsigned round = 1;; ++round) {
      // Stopping early would leave valid IR, so that is no failure.
      (void)applyPatternsGreedily(
          getOperation(), frozen,
          GreedyRewriteConfig().setUseTopDownTraversal());
      mergeEqualInputs(getOperation());
      if (round == kMaxRounds || !mergeKernels(getOperation()))
        break;
    }
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    FusePassBase::getDependentDialects(registry);
    registry.insert<exec::ExecDialect>();
  }
};

} // namespace
