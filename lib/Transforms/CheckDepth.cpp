//===- CheckDepth.cpp - Refusing nests that compile too slowly ------------===//

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_CHECKDEPTHPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;

constexpr unsigned kMaxDepth = 256;

/// `depth` counts the loops and branches around `op` that yield tensors.
static LogicalResult checkDepth(Operation *op, unsigned depth) {
  if (isa<RegionBranchOpInterface>(op) &&
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
      ++depth > kMaxDepth)
    return emitError(op->getLoc())
           << "loops and branches that yield tensors nest more than "
           << kMaxDepth << " deep; move some into a function";
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      if (failed(checkDepth(&nested, depth)))
        return failure();
  return success();
}

namespace {

struct CheckDepthPass : subfloor::impl::CheckDepthPassBase<CheckDepthPass> {
  void runOnOperation() override {
    if (failed(checkDepth(getOperation(), 0)))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
