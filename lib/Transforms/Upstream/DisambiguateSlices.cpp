//===- DisambiguateSlices.cpp - Slices that say what they drop ------------===//

#include "FaultyRewrites.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "subfloor/Exec/Insertion.h"
#include "subfloor/Transforms/Upstream/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_DISAMBIGUATESLICESPASS
#include "subfloor/Transforms/Upstream/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static RankedTensorType dropUnitDims(RankedTensorType type) {
  return type.clone(llvm::filter_to_vector(
      type.getShape(), [](int64_t extent) { return extent != 1; }));
}

/// Groups each dimension of size 1 with a neighbour of another size.
static SmallVector<ReassociationIndices> groupUnitDims(RankedTensorType type) {
  SmallVector<ReassociationIndices> groups;
  ReassociationIndices pending;
  for (auto [dim, extent] : llvm::enumerate(type.getShape())) {
    pending.push_back(dim);
    if (extent != 1)
      groups.push_back(std::exchange(pending, {}));
  }
  if (!groups.empty())
    llvm::append_range(groups.back(), pending);
  return groups;
}

static void expandResult(tensor::ExtractSliceOp op) {
  RankedTensorType type = op.getType();
  if (type == dropUnitDims(type))
    return;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointAfter(op);
  op.getResult().setType(dropUnitDims(type));
  auto expanded = tensor::ExpandShapeOp::create(
      builder, op.getLoc(), type, op, groupUnitDims(type),
      getMixedValues(type.getShape(), op.getSizes(), builder));
  op.getResult().replaceAllUsesExcept(expanded, expanded);
}

static void collapseSource(OpOperand &source) {
  auto type = cast<RankedTensorType>(source.get().getType());
  if (type == dropUnitDims(type))
    return;
  OpBuilder builder = getBuilderBefore(source);
  source.set(tensor::CollapseShapeOp::create(
      builder, source.getOwner()->getLoc(), dropUnitDims(type), source.get(),
      groupUnitDims(type)));
}

namespace {

struct DisambiguateSlicesPass
    : subfloor::impl::DisambiguateSlicesPassBase<DisambiguateSlicesPass> {
  void runOnOperation() override {
    getOperation()->walk([](Operation *op) {
      if (!isa_and_present<tensor::TensorDialect>(op->getDialect()) ||
          !isAmbiguousSlice(op))
        return;
      if (auto extract = dyn_cast<tensor::ExtractSliceOp>(op))
        expandResult(extract);
      else
        collapseSource(op->getOpOperand(0));
    });
  }
};

} // namespace
