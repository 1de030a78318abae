//===- ReductionRules.cpp - Shapes of reductions and products -------------===//

#include "OpShapes.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace subfloor::paddle;
using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;

static Dims inferReduction(OpShapes &op) {
  Dims x = op.getInput(), axes = op.getInts({{"dim", "dims", "axis"}, 1});
  if (x.empty() || axes.empty() || op.getFlag("reduce_all") ||
      op.getFlag("flatten") || op.getFlag("asvector"))
    axes = getAllAxes(x);
  if (!op.getFlag("keep_dim") && !op.getFlag("keepdim") &&
      !op.getFlag("keepdims"))
    return op.removeAxes(x, axes);
  for (Extent axis : axes)
    op.at(x, axis) = 1;
  return x;
}

/// The `sum` of a ProgramDesc adds the items of a list.
static Dims inferEitherSum(OpShapes &op) {
  return op.isPir() ? inferReduction(op) : op.getInput();
}

static Dims inferMatmul(OpShapes &op) {
  Dims x = op.getInput(), y = op.getInput({"Y", 1});
  // Leaves the batch in `dims`, and returns the extent that is not summed over.
  // A vector has none.
  auto takeOuter = [&](Dims &dims, bool isLast) {
    op.require(!dims.empty());
    Dims outer;
    if (dims.size() > 1)
      outer.push_back(op.at(dims, isLast ? -1 : -2));
    dims.pop_back_n(std::min<size_t>(dims.size(), 2));
    return outer;
  };
  // The older op of a ProgramDesc can transpose a vector into a column.
  op.require((x.size() > 1 || !op.getFlag("transpose_X")) &&
             (y.size() > 1 || !op.getFlag("transpose_Y")));
  Dims rows = takeOuter(x, op.getFlag("transpose_x") || op.getFlag("trans_x") ||
                               op.getFlag("transpose_X"));
  Dims columns = takeOuter(
      y, !op.getFlag("transpose_y") && !op.getFlag("trans_y") &&
             !op.getFlag("transpose_Y") && !op.getFlag("transpose_weight"));
  return concatenate(op.broadcast(x, y), concatenate(rows, columns));
}

static Dims inferMul(OpShapes &op) {
  Dims x = op.getInput(), y = op.getInput({"Y", 1});
  size_t rows = op.getAxis(op.getInt("x_num_col_dims", 1), x.size());
  size_t inner = op.getAxis(op.getInt("y_num_col_dims", 1), y.size());
  return concatenate(ArrayRef(x).take_front(rows),
                     ArrayRef(y).drop_front(inner));
}

/// Takes equations that name each axis, those of the result too.
static Dims inferEinsum(OpShapes &op) {
  auto [left, right] = op.getString("equation").split("->");
  SmallVector<Dims> operands = op.getInputs({"Operands", 0});
  SmallVector<StringRef> terms(llvm::split(left, ','));
  if (terms.size() != operands.size() || right.empty())
    return op.fail();
  std::map<char, Dims> extents;
  for (auto [term, dims] : llvm::zip_equal(terms, operands))
    if (op.require(term.size() == dims.size() &&
                   llvm::all_of(term, llvm::isAlpha)))
      for (auto [label, extent] : llvm::zip_equal(term, dims))
        extents[label] = op.broadcast(extents[label], extent);
  Dims dims;
  for (char label : right)
    dims.push_back(op.at(extents[label], 0));
  return dims;
}

static Dims inferRnn(OpShapes &op) {
  Dims x = op.getInput({"Input", 0}, /*rank=*/3);
  op.setResults({"State", 2}, op.getInputs({"PreState", 1}));
  x.back() = op.getInt("hidden_size") * (op.getFlag("is_bidirec") ? 2 : 1);
  return x;
}

ArrayRef<ShapeRuleRow> subfloor::paddle::getReductionRules() {
  static constexpr ShapeRuleRow kRules[] = {
      {inferReduction,
       "all amax amin any arg_max arg_min argmax argmin frobenius_norm "
       "logsumexp max mean mean_all min p_norm prod reduce_all reduce_amax "
       "reduce_amin reduce_any reduce_max reduce_mean reduce_min reduce_prod "
       "reduce_sum"},
      {inferEitherSum, "sum"},
      {inferMatmul, "bmm linear_v2 matmul matmul_v2"},
      {inferMul, "mul"},
      {inferEinsum, "einsum"},
      {inferRnn, "rnn"},
  };
  return kRules;
}
