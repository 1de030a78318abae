//===- ExpandBroadcasts.cpp - Broadcasts in upstream ops ------------------===//

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Exec/Expr.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_EXPANDBROADCASTSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Makes the body of `op` fetch the elements of `input` by itself, from index 0
/// of each dimension whose extent is 1.
static void readInBody(linalg::GenericOp op, OpOperand *input, Value source) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Value> indices;
  for (auto [dim, index] :
       llvm::enumerate(op.getMatchingIndexingMap(input).getResults())) {
    builder.setInsertionPoint(op);
    Expr extent(builder, builder.createOrFold<tensor::DimOp>(source, dim));
    Expr isFull = extent != 1;
    builder.setInsertionPointToStart(op.getBlock());
    auto loop = dyn_cast<AffineDimExpr>(index);
    indices.push_back(
        loop
            ? isFull.select(extent.make<linalg::IndexOp>(loop.getPosition()), 0)
            : extent.like(0));
  }
  BlockArgument element = op.getMatchingBlockArgument(input);
  Operation *firstUser = op.getBlock()->getTerminator();
  for (Operation *user : element.getUsers())
    if (user->isBeforeInBlock(firstUser))
      firstUser = user;
  builder.setInsertionPoint(firstUser);
  element.replaceAllUsesWith(
      tensor::ExtractOp::create(builder, source, indices));
}

namespace {

struct ExpandBroadcastsPass
    : subfloor::impl::ExpandBroadcastsPassBase<ExpandBroadcastsPass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](linalg::GenericOp op) {
      SetVector<Operation *> broadcasts;
      for (OpOperand *input : op.getDpsInputOperands()) {
        if (auto broadcast = input->get().getDefiningOp<exec::BroadcastOp>()) {
          readInBody(op, input, broadcast.getSource());
          broadcasts.insert(broadcast);
        }
      }
      if (broadcasts.empty())
        return;
      rewriter.setInsertionPoint(op);
      (void)linalg::deduplicateOperandsAndRemoveDeadResults(
          rewriter, op, /*removeOutputs=*/false);
      for (Operation *broadcast : broadcasts)
        if (broadcast->use_empty())
          broadcast->erase();
    });
  }
};

} // namespace
