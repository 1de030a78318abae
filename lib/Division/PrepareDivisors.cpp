//===- PrepareDivisors.cpp - Divisors that a loop does not change ---------===//

#include "Invariance.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "subfloor/Division/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_PREPAREDIVISORSPASS
#include "subfloor/Division/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// A divisor is rarely more than a few ops from its source. The bound keeps the
/// search from taking quadratic time in a long loop.
constexpr size_t kMaxHoistedOps = 32;

Value subfloor::lookThroughBroadcasts(Value vector) {
  Value source = vector;
  while (auto broadcast = source.getDefiningOp<vector::BroadcastOp>())
    source = broadcast.getSource();
  return isa<VectorType>(source.getType()) ? vector : source;
}

/// A scalar among the inputs of a `linalg` op is the same for all elements.
static Value lookThroughScalarInput(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto op = dyn_cast_if_present<linalg::LinalgOp>(
      argument ? argument.getOwner()->getParentOp() : nullptr);
  Value input = op ? op.getMatchingOpOperand(argument)->get() : value;
  return input.getType() == value.getType() ? input : value;
}

/// The innermost op around `op` that runs it many times, or null.
static Operation *getEnclosingLoop(Operation *op) {
  while ((op = op->getParentOp()) &&
         !op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    if (isa<LoopLikeOpInterface, linalg::LinalgOp, gpu::LaunchOp>(op))
      return op;
  return nullptr;
}

static bool canHoist(Operation *op) {
  // An op without operands, such as `linalg.index`, may ask where it stands.
  if (op->getNumOperands() == 0)
    return op->hasTrait<OpTrait::ConstantLike>();
  // Upstream marks these divisions as pure, though they can trap.
  return !op->getNumRegions() && isPure(op) &&
         !isa<arith::FloorDivSIOp, arith::RemSIOp, arith::RemUIOp>(op);
}

/// Adds the ops within `loop` that compute `value` to `ops`, in order. Fails
/// unless all of them can run before the loop.
static bool collectInvariantOps(Value value, Operation *loop,
                                SetVector<Operation *> &ops, size_t depth = 0) {
  if (!loop->isAncestor(value.getParentRegion()->getParentOp()))
    return true;
  Operation *op = value.getDefiningOp();
  if (ops.contains(op))
    return true;
  if (!op || ops.size() + depth >= kMaxHoistedOps || !canHoist(op) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return collectInvariantOps(operand, loop, ops, depth + 1);
      }))
    return false;
  ops.insert(op);
  return true;
}

bool subfloor::isInvariant(Value divisor, Operation *user) {
  Operation *loop = getEnclosingLoop(user);
  SetVector<Operation *> ops;
  return loop &&
         collectInvariantOps(lookThroughScalarInput(divisor), loop, ops);
}

/// Moves what computes `divisor` out of as many loops around `user` as it can.
/// Returns whether it now lies outside any of them.
static bool hoist(Value divisor, Operation *user, Operation *root) {
  bool isOutside = false;
  for (Operation *loop = getEnclosingLoop(user);
       loop && root->isProperAncestor(loop); loop = getEnclosingLoop(loop)) {
    SetVector<Operation *> ops;
    if (!collectInvariantOps(divisor, loop, ops))
      break;
    for (Operation *op : ops)
      op->moveBefore(loop);
    isOutside = true;
  }
  return isOutside;
}

void subfloor::prepareDivisors(Operation *root) {
  SmallVector<exec::DivModOp> divisions;
  root->walk([&](exec::DivModOp op) { divisions.push_back(op); });
  DenseMap<Value, Value> prepared;
  OpBuilder builder(root->getContext());
  for (exec::DivModOp op : divisions) {
    Value divisor = lookThroughScalarInput(lookThroughBroadcasts(op.getRhs()));
    if (matchPattern(divisor, m_Constant()) || !hoist(divisor, op, root) ||
        divisor.getDefiningOp<exec::PrepareDivisorOp>())
      continue;
    auto [entry, isNew] = prepared.try_emplace(divisor);
    if (isNew) {
      builder.setInsertionPointAfterValue(divisor);
      entry->second =
          exec::PrepareDivisorOp::create(builder, op.getLoc(), divisor);
    }
    builder.setInsertionPoint(op);
    Type type = op.getRhs().getType();
    op.getRhsMutable().set(type == divisor.getType()
                               ? entry->second
                               : vector::BroadcastOp::create(builder,
                                                             op.getLoc(), type,
                                                             entry->second));
  }
}

namespace {

struct PrepareDivisorsPass
    : subfloor::impl::PrepareDivisorsPassBase<PrepareDivisorsPass> {
  void runOnOperation() override { prepareDivisors(getOperation()); }
};

} // namespace
