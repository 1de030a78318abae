//===- LowerBroadcasts.cpp - Broadcasts as strides of zero ----------------===//

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Exec/Expr.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_LOWERBROADCASTSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static void replaceByView(exec::BroadcastOp op, MemRefType type) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto layout =
      memref::ExtractStridedMetadataOp::create(builder, op.getSource());
  SmallVector<OpFoldResult> sizes, strides;
  for (auto [dim, size] : llvm::enumerate(op.getSizes())) {
    sizes.push_back(type.isDynamicDim(dim)
                        ? OpFoldResult(size)
                        : builder.getIndexAttr(type.getDimSize(dim)));
    Expr extent(builder, layout.getSizes()[dim]);
    strides.push_back(
        Value((extent != 1).select({builder, layout.getStrides()[dim]}, 0)));
  }
  op.replaceAllUsesWith(Value(memref::ReinterpretCastOp::create(
      builder, type, layout.getBaseBuffer(), OpFoldResult(layout.getOffset()),
      sizes, strides)));
  op.erase();
}

namespace {

struct LowerBroadcastsPass
    : subfloor::impl::LowerBroadcastsPassBase<LowerBroadcastsPass> {
  void runOnOperation() override {
    getOperation()->walk([](exec::BroadcastOp op) {
      if (auto type = dyn_cast<MemRefType>(op.getType()))
        replaceByView(op, type);
    });
  }
};

} // namespace
