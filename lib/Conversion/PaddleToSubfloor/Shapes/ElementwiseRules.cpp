//===- ElementwiseRules.cpp - Shapes that are kept, broadcast or stated ---===//

#include "OpShapes.h"

#include <cmath>

using namespace subfloor::paddle;

static Dims inferUnchanged(OpShapes &op) {
  return op.getInput({op.hasInput({"X", 0}) ? "X" : "Input", 0});
}

static Dims inferBatchNorm(OpShapes &op) {
  op.setResults({"MeanOut", 1}, op.getInput({"Mean", 1}));
  op.setResults({"VarianceOut", 2}, op.getInput({"Variance", 2}));
  return op.getInput();
}

static Dims inferSort(OpShapes &op) {
  return op.setResults({"Indices", 1}, op.getInput());
}

static Dims inferScan(OpShapes &op) {
  Dims x = op.getInput();
  return op.getFlag("flatten") ? Dims{getProduct(x)} : x;
}

static Dims inferBroadcast(OpShapes &op) {
  Dims x = op.getInput(), y = op.getInput({"Y", 1});
  // `axis` says where the lower-rank operand starts. NumPy aligns the ends.
  Extent axis = op.getInt("axis", -1);
  if (!(axis == -1) && x.size() != y.size()) {
    if (x.size() < y.size())
      std::swap(x, y);
    if (op.require(axis > -1 && axis < x.size() - y.size() + 1))
      y.resize(x.size() - axis.get(), 1);
  }
  return op.broadcast(x, y);
}

static Dims inferMaskedFill(OpShapes &op) {
  return op.broadcast(op.getInput(), op.getInput({"Mask", 1}));
}

static Dims inferWhere(OpShapes &op) {
  return op.broadcast(
      op.getInput({"Condition", 0}),
      op.broadcast(op.getInput({"X", 1}), op.getInput({"Y", 2})));
}

/// All items of a list have the same shape.
static Dims inferAddN(OpShapes &op) {
  Dims dims;
  for (const Dims &item : op.getInputs())
    dims = op.broadcast(dims, item);
  return dims;
}

template <unsigned Position>
static Dims inferStated(OpShapes &op) {
  return op.getInts({{"ShapeTensor", "ShapeTensorList", "shape"}, Position});
}

static Dims inferLinspace(OpShapes &op) { return {op.getInt({{"Num"}, 2})}; }

static Dims inferEye(OpShapes &op) {
  Extent rows = op.getInt({{"num_rows"}, 0});
  Extent columns = op.getInt({{"num_columns"}, 1});
  return {rows, columns == -1 ? rows : columns};
}

static Dims inferRange(OpShapes &op) {
  auto get = [&](const Source &source) {
    auto values = op.getReals(source);
    return values.size() == 1 ? values[0].value_or(NAN) : NAN;
  };
  double start = get({{"Start"}, 0}), end = get({{"End"}, 1}),
         step = get({{"Step"}, 2});
  // Paddle counts in the operands' dtype or in float64, depending on its
  // version. The count is certain where the two agree.
  double limit = 1 << 24;
  if (!(std::abs(start) < limit && std::abs(end) < limit &&
        std::abs(step) < limit && float(step) != 0))
    return {Extent()};
  double count = std::ceil((end - start) / step);
  float narrow = std::ceil((float(end) - float(start)) / float(step));
  return {count == narrow && count >= 0 && count < limit ? int64_t(count)
                                                         : Extent()};
}

llvm::ArrayRef<ShapeRuleRow> subfloor::paddle::getElementwiseRules() {
  static constexpr ShapeRuleRow kRules[] = {
      // Arithmetic and activations.
      {inferUnchanged,
       "abs acos asin atan bitwise_not brelu cast ceil celu clip cos cosh elu "
       "erf exp expm1 floor gelu hard_shrink hard_sigmoid hard_swish "
       "hardshrink hardsigmoid hardswish hardtanh increment isfinite "
       "isfinite_v2 isinf isinf_v2 isnan isnan_v2 leaky_relu log log10 log1p "
       "log2 log_softmax logical_not logit logsigmoid mish pow prelu "
       "reciprocal relu relu6 round rsqrt scale selu sigmoid sign silu sin "
       "sinh softmax softplus softshrink softsign sqrt square stanh swish tan "
       "tanh tanh_shrink thresholded_relu trunc"},
      // Normalisation.
      {inferUnchanged,
       "affine_channel dropout group_norm instance_norm layer_norm lrn norm"},
      {inferBatchNorm, "batch_norm sync_batch_norm"},
      // Copies, with some elements moved or replaced.
      {inferUnchanged,
       "assign assign_out channel_shuffle fill_any_like fill_zeros_like flip "
       "full_like index_add index_put memcpy put_along_axis roll scatter "
       "scatter_nd_add set_value set_value_with_tensor share_data "
       "shuffle_channel temporal_shift tril tril_triu triu"},
      // Quantisation.
      {inferUnchanged,
       "dequantize_linear fake_channel_wise_dequantize_max_abs "
       "fake_channel_wise_quantize_abs_max "
       "fake_channel_wise_quantize_dequantize_abs_max fake_dequantize_max_abs "
       "fake_quantize_abs_max fake_quantize_dequantize_abs_max "
       "fake_quantize_dequantize_moving_average_abs_max "
       "fake_quantize_moving_average_abs_max fake_quantize_range_abs_max "
       "moving_average_abs_max_scale quantize_linear"},
      {inferSort, "argsort"},
      {inferScan, "cumsum"},
      {inferBroadcast,
       "add bitwise_and bitwise_or bitwise_xor divide elementwise_add "
       "elementwise_div elementwise_floordiv elementwise_max elementwise_min "
       "elementwise_mod elementwise_mul elementwise_pow elementwise_sub equal "
       "floor_divide greater_equal greater_than less_equal less_than "
       "logical_and logical_or logical_xor maximum minimum multiply not_equal "
       "remainder subtract"},
      {inferMaskedFill, "masked_fill"},
      {inferWhere, "where"},
      {inferAddN, "add_n"},
      {inferStated<0>, "gaussian gaussian_random randint uniform "
                       "uniform_random"},
      {inferStated<kNoPosition>, "assign_value fill_constant full"},
      {inferLinspace, "linspace"},
      {inferEye, "eye"},
      {inferRange, "arange range"},
  };
  return kRules;
}
