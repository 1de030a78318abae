//===- LimitAliasing.cpp - Copies that bufferization needs ----------------===//

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_LIMITALIASINGPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// The analysis takes time cubic in the number of loops and branches that one
/// tensor passes through in a row.
constexpr unsigned kMaxRunLength = 48;
/// It grows faster still with the depth of nested loops and branches that yield
/// the tensor.
constexpr unsigned kDepthBetweenCopies = 16;

static Value createCopy(OpBuilder &builder, Value tensor) {
  return bufferization::AllocTensorOp::create(
      builder, tensor.getLoc(), cast<RankedTensorType>(tensor.getType()),
      ValueRange(), tensor);
}

/// Whether `value` is a tensor whose elements are worth copying.
static bool hasElements(Value value) {
  return isa<RankedTensorType>(value.getType()) &&
         !value.getDefiningOp<tensor::EmptyOp>();
}

static bool yieldsTensors(Operation *op) {
  return isa<RegionBranchOpInterface>(op) &&
         llvm::any_of(op->getResults(), hasElements);
}

/// A caller takes two results of a call for separate buffers, and would change
/// both by writing to one.
static void separateResults(func::ReturnOp op) {
  if (llvm::count_if(op.getOperands(), hasElements) < 2)
    return;
  bufferization::BufferizationOptions options;
  bufferization::AnalysisState state(options);
  OpBuilder builder(op);
  DenseSet<Value> returned;
  for (OpOperand &result : op->getOpOperands()) {
    if (!hasElements(result.get()))
      continue;
    SmallVector<Value> aliases;
    (void)state.findValueInReverseUseDefChain(&result, [&](Value alias) {
      if (hasElements(alias))
        aliases.push_back(alias);
      return false;
    });
    if (llvm::any_of(aliases, [&](Value v) { return returned.contains(v); }))
      result.set(createCopy(builder, result.get()));
    else
      returned.insert_range(aliases);
  }
}

/// Divides `block` into runs, and copies the tensors that pass from the loops
/// and branches of one run into a later run.
static void cutLongRuns(Block *block) {
  DenseMap<Operation *, unsigned> runs;
  SmallVector<Value> tensors;
  unsigned numBranches = 0;
  for (Operation &op : *block) {
    bool isBranch = yieldsTensors(&op);
    runs[&op] = numBranches / kMaxRunLength;
    numBranches += isBranch;
    if (isBranch)
      llvm::append_range(tensors,
                         llvm::make_filter_range(op.getResults(), hasElements));
  }
  if (numBranches <= kMaxRunLength)
    return;

  OpBuilder builder(block->getParentOp());
  for (Value tensor : tensors) {
    unsigned run = runs.lookup(tensor.getDefiningOp());
    builder.setInsertionPointAfterValue(tensor);
    Value copy;
    for (OpOperand *use :
         llvm::to_vector(make_pointer_range(tensor.getUses()))) {
      if (runs.lookup(block->findAncestorOpInBlock(*use->getOwner())) <= run)
        continue;
      copy = copy ? copy : createCopy(builder, tensor);
      use->set(copy);
    }
  }
}

/// Copies the results of a loop or branch at every so many levels of a nest.
static void cutDeepNest(Operation *op) {
  if (!yieldsTensors(op))
    return;
  unsigned depth = 0;
  for (Operation *outer = op; (outer = outer->getParentOp());)
    depth += yieldsTensors(outer);
  if (depth == 0 || depth % kDepthBetweenCopies != 0)
    return;
  OpBuilder builder(op->getNextNode());
  for (Value result : llvm::make_filter_range(op->getResults(), hasElements)) {
    Value copy = createCopy(builder, result);
    result.replaceAllUsesExcept(copy, copy.getDefiningOp());
  }
}

namespace {

struct LimitAliasingPass
    : subfloor::impl::LimitAliasingPassBase<LimitAliasingPass> {
  void runOnOperation() override {
    getOperation()->walk(cutLongRuns);
    getOperation()->walk(cutDeepNest);
    getOperation()->walk(separateResults);
  }
};

} // namespace
