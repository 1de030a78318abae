//===- IndexingRules.cpp - Shapes of ops that select elements -------------===//

#include "OpShapes.h"

using namespace subfloor::paddle;
using llvm::ArrayRef;

/// The length of Python's `range(extent)[start:end:step]`.
static Extent countSlice(Extent extent, Extent start, Extent end, Extent step) {
  Extent lowest = step < 0 ? -1 : 0;
  auto clamp = [&](Extent index) {
    return min(max(index < 0 ? index + extent : index, lowest),
               extent + lowest);
  };
  if (step < 0)
    return max(divideUp(clamp(start) - clamp(end), 0 - step), 0);
  return max(divideUp(clamp(end) - clamp(start), step), 0);
}

static Dims inferSlice(OpShapes &op) {
  Dims x = op.getInput({"Input", 0}), axes = op.getInts("axes");
  Dims starts = op.getInts({{"StartsTensor", "StartsTensorList", "starts"}, 1});
  Dims ends = op.getInts({{"EndsTensor", "EndsTensorList", "ends"}, 2});
  Dims steps =
      op.getInts({{"StridesTensor", "StridesTensorList", "strides"}, 3});
  if (steps.empty())
    steps.assign(axes.size(), 1);
  if (!llvm::all_equal({axes.size(), starts.size(), ends.size(), steps.size()}))
    return op.fail();
  Dims dims = x;
  for (auto [axis, start, end, step] :
       llvm::zip_equal(axes, starts, ends, steps))
    // Paddle's versions disagree on whether a backward slice that ends at -1 is
    // empty or runs to the first element.
    op.at(dims, axis) = step < 0 && end == -1
                            ? Extent()
                            : countSlice(op.at(x, axis), start, end, step);
  return op.removeAxes(dims, op.getInts("decrease_axis"));
}

/// `x` with the shape of the indices in place of one axis.
static Dims replaceAxis(OpShapes &op, Extent axis, const Dims &indices) {
  Dims x = op.getInput();
  if (x.empty())
    return op.fail();
  auto *position = x.erase(x.begin() + op.getAxis(axis, x.size()));
  x.insert(position, indices.begin(), indices.end());
  return x;
}

static Dims inferGather(OpShapes &op) {
  Dims indices = op.getInput({"Index", 1});
  // A column of indices counts as a vector.
  if (indices.size() == 2)
    op.merge(indices.pop_back_val(), 1);
  op.require(indices.size() <= 1);
  return replaceAxis(op, op.getInt({{"Axis", "axis"}, 2}, 0), indices);
}

static Dims inferIndexSelect(OpShapes &op) {
  return replaceAxis(op, op.getInt(op.isPir() ? "axis" : "dim", 0),
                     op.getInput({"Index", 1}, /*rank=*/1));
}

static Dims inferGatherNd(OpShapes &op) {
  Dims x = op.getInput(), indices = op.getInput({"Index", 1});
  Extent depth = op.at(indices, -1);
  if (indices.empty() || !(depth > -1 && depth < x.size() + 1))
    return op.fail();
  return concatenate(ArrayRef(indices).drop_back(),
                     ArrayRef(x).drop_front(depth.get()));
}

static Dims inferLikeIndices(OpShapes &op) {
  return op.setResults({"Result", 0}, op.getInput({"Index", 1}));
}

static Dims inferEmbedding(OpShapes &op) {
  return concatenate(op.getInput({"Ids", 0}),
                     op.getInput({"W", 1}, /*rank=*/2).back());
}

static Dims inferOneHot(OpShapes &op) {
  Dims x = op.getInput();
  x.push_back(op.getInt({{"depth_tensor", "depth"}, 1}));
  return x;
}

/// The `one_hot` of a ProgramDesc is an older op, with other shapes.
static Dims inferEitherOneHot(OpShapes &op) {
  return op.isPir() ? inferOneHot(op) : op.fail(kNoRule);
}

static Dims inferTopK(OpShapes &op) {
  Dims x = op.getInput();
  if (!x.empty())
    op.at(x, op.getInt("axis", -1)) = op.getInt({{"K", "k"}, 1});
  return op.setResults({"Indices", 1}, x);
}

static Dims inferNonzero(OpShapes &op) {
  return {Extent(), Extent(op.getInput({"Condition", 0}).size())};
}

/// Old files record fixed shapes for some of these ops, which do not hold.
static Dims inferFromData(OpShapes &op) { return op.fail(kDependsOnData); }

static Dims inferFromArray(OpShapes &op) { return op.fail(kInArray); }

ArrayRef<ShapeRuleRow> subfloor::paddle::getIndexingRules() {
  static constexpr ShapeRuleRow kRules[] = {
      {inferSlice, "slice strided_slice"},
      {inferGather, "gather"},
      {inferIndexSelect, "index_select"},
      {inferGatherNd, "gather_nd"},
      {inferLikeIndices, "index_sample take_along_axis"},
      {inferEmbedding, "embedding lookup_table_v2"},
      {inferOneHot, "one_hot_v2"},
      {inferEitherOneHot, "one_hot"},
      {inferTopK, "top_k top_k_v2 topk"},
      {inferNonzero, "nonzero where_index"},
      {inferFromData,
       "beam_search beam_search_decode bincount collect_fpn_proposals "
       "ctc_align distribute_fpn_proposals generate_proposals "
       "generate_proposals_v2 locality_aware_nms masked_select matrix_nms "
       "multiclass_nms multiclass_nms2 multiclass_nms3 nms "
       "repeat_interleave_with_tensor_index retinanet_detection_output "
       "sequence_expand sequence_pad sequence_unpad unique unique_consecutive "
       "viterbi_decode"},
      {inferFromArray,
       "array_read array_to_tensor read_from_array tensor_array_to_tensor"},
  };
  return kRules;
}
