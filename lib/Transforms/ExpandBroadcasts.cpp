//===- ExpandBroadcasts.cpp - Broadcasts in upstream ops ------------------===//

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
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

/// Emits whether all of `broadcasts` leave their sources as they are.
static Expr emitNoneStretches(ImplicitLocOpBuilder &builder,
                              ArrayRef<exec::BroadcastOp> broadcasts) {
  Expr none(builder, arith::ConstantIntOp::create(builder, 1, /*width=*/1));
  for (exec::BroadcastOp broadcast : broadcasts) {
    for (auto [dim, size] : llvm::enumerate(broadcast.getSizes())) {
      Expr extent(builder, builder.createOrFold<tensor::DimOp>(
                               broadcast.getSource(), dim));
      none = (extent == Expr(builder, size)) & none;
    }
  }
  return none;
}

/// Emits a copy of `op` that reads the source of each broadcast as an input.
static ValueRange emitPlain(ImplicitLocOpBuilder &builder, linalg::GenericOp op,
                            ArrayRef<exec::BroadcastOp> broadcasts) {
  IRMapping sources;
  for (exec::BroadcastOp broadcast : broadcasts)
    sources.map(broadcast.getResult(),
                builder.createOrFold<tensor::CastOp>(broadcast.getType(),
                                                     broadcast.getSource()));
  return builder.clone(*op, sources)->getResults();
}

/// Emits a copy of `op` that reads them in its body.
static ValueRange emitStretching(OpBuilder &builder, linalg::GenericOp op) {
  auto copy = cast<linalg::GenericOp>(builder.clone(*op));
  for (OpOperand *input : copy.getDpsInputOperands())
    if (auto broadcast = input->get().getDefiningOp<exec::BroadcastOp>())
      readInBody(copy, input, broadcast.getSource());
  IRRewriter rewriter(copy);
  return linalg::deduplicateOperandsAndRemoveDeadResults(
             rewriter, copy, /*removeOutputs=*/false)
      .value_or(copy)
      .getResults();
}

static void expandBroadcasts(linalg::GenericOp op) {
  SetVector<exec::BroadcastOp> broadcasts;
  for (Value input : op.getInputs())
    if (auto broadcast = input.getDefiningOp<exec::BroadcastOp>())
      broadcasts.insert(broadcast);
  if (broadcasts.empty() || !op.hasPureTensorSemantics())
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  op->replaceAllUsesWith(
      emitNoneStretches(builder, broadcasts.getArrayRef())
          .branch(
              [&] {
                return llvm::to_vector<2>(
                    emitPlain(builder, op, broadcasts.getArrayRef()));
              },
              [&] { return llvm::to_vector<2>(emitStretching(builder, op)); }));
  op.erase();
  for (exec::BroadcastOp broadcast : broadcasts)
    if (broadcast->use_empty())
      broadcast.erase();
}

namespace {

struct ExpandBroadcastsPass
    : subfloor::impl::ExpandBroadcastsPassBase<ExpandBroadcastsPass> {
  void runOnOperation() override { getOperation()->walk(expandBroadcasts); }
};

} // namespace
