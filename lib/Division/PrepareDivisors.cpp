//===- PrepareDivisors.cpp - Divisors that a loop does not change ---------===//

#include "Invariance.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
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

/// The scalar that `input` of a `linalg` op is filled with, or else `input`.
static Value lookThroughFill(Value input) {
  auto fill = input.getDefiningOp<linalg::FillOp>();
  return fill && fill.value().getType() == getElementTypeOrSelf(input)
             ? fill.value()
             : input;
}

static bool isUniformConstant(Value value) {
  Attribute constant;
  return matchPattern(value, m_Constant(&constant)) &&
         isa<IntegerAttr, FloatAttr, SplatElementsAttr>(constant);
}

/// Whether `element`, an argument of the body of `op`, is the same throughout.
/// A buffer never counts, as the host may be unable to read it.
static bool isUniform(linalg::LinalgOp op, BlockArgument element) {
  OpOperand *input = op.getMatchingOpOperand(element);
  if (!op.isDpsInput(input))
    return false;
  Value source = lookThroughFill(input->get());
  auto tensor = dyn_cast<RankedTensorType>(source.getType());
  return source.getType() == element.getType() || isUniformConstant(source) ||
         (tensor && tensor.hasStaticShape() && tensor.getNumElements() == 1);
}

/// Emits the value of such an argument before `op`.
static Value emitUniform(linalg::LinalgOp op, BlockArgument element) {
  Value source = lookThroughFill(op.getMatchingOpOperand(element)->get());
  if (source.getType() == element.getType())
    return source;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Value> zeros;
  for (int64_t dim = cast<ShapedType>(source.getType()).getRank(); dim--;)
    zeros.push_back(arith::ConstantIndexOp::create(builder, 0));
  return builder.createOrFold<tensor::ExtractOp>(source, zeros);
}

/// The innermost op around `op` that runs it many times, or null.
static Operation *getEnclosingLoop(Operation *op) {
  while ((op = op->getParentOp()) &&
         !op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    if (isa<LoopLikeOpInterface, linalg::LinalgOp, gpu::LaunchOp>(op))
      return op;
  return nullptr;
}

/// Whether `op` may run where it otherwise would not, and on the host. To be
/// marked as pure is not enough for that.
static bool canHoist(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>())
    return true;
  if (!isPure(op) ||
      isa<arith::FloorDivSIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return false;
  // A semi-affine map divides by a value, and an index may be out of bounds.
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return apply.getAffineMap().getResult(0).isPureAffine();
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return extract.getIndices().empty();
  return op->hasTrait<OpTrait::Elementwise>() ||
         isa<ShapedDimOpInterface, vector::BroadcastOp, vector::ExtractOp,
             vector::ShapeCastOp>(op) ||
         op->getName().getDialectNamespace() == "index";
}

namespace {

/// What must leave a loop for a value to be known before it.
class Invariants {
public:
  explicit Invariants(Operation *loop) : loop(loop) {}

  /// Adds what computes `value` within the loop. Fails unless all of it can
  /// run before the loop.
  bool add(Value value, size_t depth = 0) {
    if (!loop->isAncestor(value.getParentRegion()->getParentOp()))
      return true;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      auto op = dyn_cast<linalg::LinalgOp>(loop);
      elements.insert(argument);
      return op && argument.getOwner() == op.getBlock() &&
             isUniform(op, argument);
    }
    Operation *op = value.getDefiningOp();
    if (ops.contains(op))
      return true;
    if (ops.size() + depth >= kMaxHoistedOps || !canHoist(op) ||
        !llvm::all_of(op->getOperands(),
                      [&](Value operand) { return add(operand, depth + 1); }))
      return false;
    ops.insert(op);
    return true;
  }

  void hoist() {
    for (BlockArgument element : elements)
      element.replaceAllUsesWith(
          emitUniform(cast<linalg::LinalgOp>(loop), element));
    for (Operation *op : ops)
      op->moveBefore(loop);
  }

private:
  Operation *loop;
  SetVector<BlockArgument> elements;
  SetVector<Operation *> ops;
};

} // namespace

bool subfloor::isInvariant(Value divisor, Operation *user) {
  Operation *loop = getEnclosingLoop(user);
  return loop && Invariants(loop).add(divisor);
}

/// Moves what computes the divisor of `op` out of as many loops as it can.
/// Returns whether it now lies outside any of them.
static bool hoistDivisor(exec::DivModOp op, Operation *root) {
  bool isOutside = false;
  for (Operation *loop = getEnclosingLoop(op);
       loop && root->isProperAncestor(loop); loop = getEnclosingLoop(loop)) {
    Invariants invariants(loop);
    if (!invariants.add(lookThroughBroadcasts(op.getRhs())))
      break;
    invariants.hoist();
    isOutside = true;
  }
  return isOutside;
}

/// Whether the work on the divisor of `op` needs no more of the host than
/// integers of 32 and 64 bits. That on a constant input needs nothing.
static bool needsOnlyWords(exec::DivModOp op) {
  Type type = getElementTypeOrSelf(op.getRhs());
  if (type.isInteger(32) || type.isInteger(64))
    return true;
  auto parent = dyn_cast<linalg::LinalgOp>(op->getParentOp());
  auto element = dyn_cast<BlockArgument>(op.getRhs());
  return parent && element && element.getOwner() == parent.getBlock() &&
         isUniformConstant(
             lookThroughFill(parent.getMatchingOpOperand(element)->get()));
}

void subfloor::prepareDivisors(Operation *root, bool wordsOnly) {
  SmallVector<exec::DivModOp> divisions;
  root->walk([&](exec::DivModOp op) {
    if (!wordsOnly || needsOnlyWords(op))
      divisions.push_back(op);
  });
  DenseMap<Value, Value> prepared;
  OpBuilder builder(root->getContext());
  for (exec::DivModOp op : divisions) {
    if (matchPattern(lookThroughBroadcasts(op.getRhs()), m_Constant()) ||
        !hoistDivisor(op, root))
      continue;
    Value divisor = lookThroughBroadcasts(op.getRhs());
    if (matchPattern(divisor, m_Constant()) ||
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
