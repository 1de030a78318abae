//===- ChunkReductions.cpp - Reducing while in the cache ------------------===//

#include "KernelEligibility.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/TilingInterfaceImpl.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "subfloor/Exec/Expr.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_CHUNKREDUCTIONSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Enough to hide the cost of a launch, and few enough for the L2 cache.
constexpr int64_t kChunkElements = 8192;

/// The kernel that computes an input of `reduction`, and nothing else.
static linalg::GenericOp findProducer(linalg::LinalgOp reduction) {
  for (OpOperand *input : reduction.getDpsInputOperands()) {
    auto producer = input->get().getDefiningOp<linalg::GenericOp>();
    if (producer && producer->hasOneUse() && producer.getNumResults() == 1 &&
        producer->getBlock() == reduction->getBlock() &&
        reduction.getMatchingIndexingMap(input).isPermutation() &&
        canBeKernel(producer))
      return producer;
  }
  return nullptr;
}

static bool isWorthChunking(linalg::LinalgOp op) {
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  return op.hasPureTensorSemantics() && op.getNumReductionLoops() > 0 &&
         op.hasOnlyProjectedPermutations() && extents.front() != 1 &&
         (ShapedType::isDynamicShape(extents) ||
          ShapedType::getNumElements(extents) > kChunkElements);
}

/// Only the outermost loop is cut, so floats are added in the same order.
static OpFoldResult getChunkSize(ImplicitLocOpBuilder &builder,
                                 linalg::LinalgOp op) {
  Expr size(builder, arith::ConstantIndexOp::create(builder, kChunkElements));
  SmallVector<Range> loops = op.createLoopRanges(builder, builder.getLoc());
  for (Range loop : llvm::drop_begin(loops)) {
    Expr extent(builder, getValueOrCreateConstantIndexOp(
                             builder, builder.getLoc(), loop.size));
    size = size / extent.apply<arith::MaxUIOp>(1);
  }
  return getAsOpFoldResult(size.apply<arith::MaxUIOp>(1));
}

static void chunk(linalg::LinalgOp reduction, linalg::GenericOp producer) {
  ImplicitLocOpBuilder builder(reduction.getLoc(), reduction);
  // Upstream takes a size of 0 for a loop that is not tiled, and crashes on it.
  if (llvm::any_of(reduction.createLoopRanges(builder, builder.getLoc()),
                   [](Range loop) { return isZeroInteger(loop.size); }))
    return;
  scf::SCFTileAndFuseOptions options;
  options.tilingOptions.setTileSizes(getChunkSize(builder, reduction));
  using Control = scf::SCFTileAndFuseOptions::ControlFnResult;
  options.setFusionControlFn(
      [&](tensor::ExtractSliceOp, OpResult result, bool) {
        return result.getOwner() == producer ? std::optional(Control())
                                             : std::nullopt;
      });
  IRRewriter rewriter(builder);
  FailureOr<scf::SCFTileAndFuseResult> tiled =
      scf::tileConsumerAndFuseProducersUsingSCF(
          rewriter, cast<TilingInterface>(*reduction), options);
  if (failed(tiled))
    return;
  for (Value result : reduction->getResults())
    result.replaceAllUsesWith(tiled->replacements.at(result));
  reduction->erase();
  for (OpOperand &use : llvm::make_early_inc_range(producer->getUses())) {
    if (use.getOwner()->use_empty())
      use.getOwner()->erase();
    else if (isa<tensor::DimOp>(use.getOwner()))
      use.set(producer.getDpsInits().front());
  }
  if (producer->use_empty())
    producer->erase();

  // With a `tensor.empty` for each chunk, the whole temporary is never
  // allocated.
  auto part = cast<linalg::LinalgOp>(tiled->tiledAndFusedOps.back());
  OpOperand *init = part.getDpsInitOperand(0);
  auto slice = init->get().getDefiningOp<tensor::ExtractSliceOp>();
  if (slice && !part.payloadUsesValueFromOperand(init)) {
    builder.setInsertionPoint(part);
    init->set(
        tensor::EmptyOp::create(builder, slice.getType(), slice.getSizes()));
  }
}

namespace {

struct ChunkReductionsPass
    : subfloor::impl::ChunkReductionsPassBase<ChunkReductionsPass> {
  void runOnOperation() override {
    SmallVector<std::pair<linalg::LinalgOp, linalg::GenericOp>> pairs;
    getOperation()->walk([&](linalg::LinalgOp op) {
      if (linalg::GenericOp producer =
              isWorthChunking(op) ? findProducer(op) : nullptr)
        pairs.emplace_back(op, producer);
    });
    for (auto [reduction, producer] : pairs)
      chunk(reduction, producer);
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    ChunkReductionsPassBase::getDependentDialects(registry);
    linalg::registerTilingInterfaceExternalModels(registry);
  }
};

} // namespace
