//===- HoistChecks.cpp - Checks outside linalg bodies (X4) ----------------===//
//
// An assertion in a `linalg` body keeps upstream from vectorising the op or
// mapping it to a GPU, and some compilers drop it. So the elements are tested
// by a reduction of their own, whose one result is checked.
//
//===----------------------------------------------------------------------===//

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Exec/Expr.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_HOISTCHECKSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

namespace {

/// A condition in a `linalg` body, as a function of an element of one input.
struct Condition {
  /// Emits whether the condition fails for `value`.
  Expr emitFailure(ImplicitLocOpBuilder &builder, Value value) const {
    IRMapping mapping;
    mapping.map(element, value);
    for (Operation *step : steps)
      builder.clone(*step, mapping);
    return Expr(builder, mapping.lookup(result)) == 0;
  }

  BlockArgument element;
  SetVector<Operation *> steps;
  Value result;
};

} // namespace

static std::optional<Condition> findCondition(linalg::GenericOp op,
                                              Value result) {
  Condition condition;
  condition.result = result;
  BackwardSliceOptions options(
      [&](Operation *step) { return step->getParentOp() == op; });
  options.omitBlockArguments = options.inclusive = true;
  if (isa<OpResult>(result) &&
      failed(getBackwardSlice(result, &condition.steps, options)))
    return std::nullopt;

  SmallVector<Value> used = {result};
  for (Operation *step : condition.steps) {
    if (isa<linalg::IndexOp>(step) || step->getNumRegions() || !isPure(step))
      return std::nullopt;
    llvm::append_range(used, step->getOperands());
  }
  SetVector<BlockArgument> elements;
  for (Value value : used)
    if (auto argument = dyn_cast<BlockArgument>(value);
        argument && argument.getOwner() == op.getBlock())
      elements.insert(argument);
  if (elements.size() != 1)
    return std::nullopt;
  condition.element = elements.front();
  // The op must read every element of the input, unless it reads none.
  OpOperand *input = op.getMatchingOpOperand(condition.element);
  if (!op.isDpsInput(input))
    return std::nullopt;
  AffineMap map = op.getMatchingIndexingMap(input);
  for (auto [index, extent] : llvm::zip(map.getResults(), op.getShape(input)))
    if (!isa<AffineDimExpr>(index) && extent != 1)
      return std::nullopt;
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return std::nullopt;
  return condition;
}

/// Emits whether `condition` fails for any element of `input`.
static Expr emitAnyFailure(ImplicitLocOpBuilder &builder,
                           const Condition &condition, Value input) {
  auto type = dyn_cast<RankedTensorType>(input.getType());
  if (!type)
    return condition.emitFailure(builder, input);

  if (type.getRank() == 0 && condition.steps.empty())
    return condition.emitFailure(
        builder, tensor::ExtractOp::create(builder, input, ValueRange()));

  Value none = arith::ConstantIntOp::create(builder, 0, /*width=*/1);
  Value init =
      tensor::EmptyOp::create(builder, ArrayRef<int64_t>(), none.getType());
  init = linalg::FillOp::create(builder, none, init).getResult(0);
  unsigned rank = type.getRank();
  auto reduction = linalg::GenericOp::create(
      builder, init.getType(), input, init,
      ArrayRef{builder.getMultiDimIdentityMap(rank),
               AffineMap::get(rank, 0, builder.getContext())},
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::reduction),
      [&](OpBuilder &nested, Location loc, ValueRange elements) {
        ImplicitLocOpBuilder body(loc, nested);
        Value any =
            condition.emitFailure(body, elements[0]) | Expr(body, elements[1]);
        linalg::YieldOp::create(body, any);
      });
  return {builder, tensor::ExtractOp::create(builder, reduction.getResult(0),
                                             ValueRange())};
}

static void hoist(exec::RequireOp check, linalg::GenericOp op) {
  std::optional<Condition> condition = findCondition(op, check.getCondition());
  if (!condition)
    return;
  // A broadcast only repeats elements, so its source is all there is to test.
  Value input = op.getMatchingOpOperand(condition->element)->get();
  if (auto broadcast = input.getDefiningOp<exec::BroadcastOp>())
    input = broadcast.getSource();

  ImplicitLocOpBuilder builder(check.getLoc(), op);
  Expr holds = emitAnyFailure(builder, *condition, input) ^ 1;
  // Nothing fails in an op without elements, even if this input has some.
  for (OpFoldResult extent :
       tensor::getMixedSizes(builder, check.getLoc(), op.getOutputs()[0]))
    holds = holds | (Expr(builder, getValueOrCreateConstantIndexOp(
                                       builder, check.getLoc(), extent)) == 0);
  CheckOp::create(builder, holds, check.getKind(), check.getDetail());

  check.replaceAllUsesWith(check.getValue());
  check.erase();
  for (Operation *step : llvm::reverse(condition->steps))
    if (step->use_empty())
      step->erase();
}

namespace {

struct HoistChecksPass : subfloor::impl::HoistChecksPassBase<HoistChecksPass> {
  void runOnOperation() override {
    getOperation()->walk([](linalg::GenericOp op) {
      if (!op.hasPureTensorSemantics() || op.getOutputs().empty() ||
          !op.getIndexingMapsArray()[op.getNumDpsInputs()].isPermutation())
        return;
      for (exec::RequireOp check :
           llvm::to_vector(op.getBlock()->getOps<exec::RequireOp>()))
        hoist(check, op);
    });
  }
};

} // namespace
