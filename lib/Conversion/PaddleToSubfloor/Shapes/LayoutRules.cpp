//===- LayoutRules.cpp - Shapes of ops that rearrange elements ------------===//

#include "OpShapes.h"

using namespace subfloor::paddle;
using llvm::ArrayRef;
using llvm::SmallVector;

static Dims inferReshape(OpShapes &op) {
  Dims dims = op.getInts({{"ShapeTensor", "Shape", "shape"}, 1});
  Dims x = op.hasRank({"X", 0}) ? op.getInput() : Dims(dims.size() + 1);
  Extent total = getProduct(x);
  Extent *open = nullptr;
  for (auto [axis, extent] : llvm::enumerate(dims)) {
    // A 0 copies the input's extent, but may mean 0 if the input is empty.
    if (extent == 0)
      extent = total > 0 ? op.at(x, axis) : Extent();
    if (extent == -1 && op.require(!open)) {
      open = &extent;
      extent = 1;
    }
  }
  if (open)
    *open = divideExactly(total, getProduct(dims));
  op.merge(total, getProduct(dims));
  return dims;
}

static Dims inferFlatten(OpShapes &op) {
  Dims x = op.getInput();
  if (x.empty())
    return {1};
  size_t first = op.getAxis(op.getInt("start_axis", 1), x.size());
  size_t last = op.getAxis(op.getInt("stop_axis", 1), x.size());
  if (first > last)
    return op.fail();
  x[first] = getProduct(ArrayRef(x).slice(first, last - first + 1));
  x.erase(x.begin() + first + 1, x.begin() + last + 1);
  return x;
}

/// The `flatten` of a ProgramDesc is an older op, which gives a matrix.
static Dims inferEitherFlatten(OpShapes &op) {
  if (op.isPir())
    return inferFlatten(op);
  Dims x = op.getInput();
  Extent axis = op.getInt("axis", 1);
  op.require(axis > -1);
  size_t split = op.getAxis(axis, x.size() + 1);
  return {getProduct(ArrayRef(x).take_front(split)),
          getProduct(ArrayRef(x).drop_front(split))};
}

static Dims inferSqueeze(OpShapes &op) {
  Dims x = op.getInput();
  Dims axes = op.getInts({{"axes"}, 1});
  if (x.empty())
    return x;
  if (axes.empty())
    axes = getAllAxes(x);
  // Paddle keeps an axis whose extent is not 1, so even the rank needs them.
  llvm::erase_if(axes, [&](Extent axis) {
    if (!op.at(x, axis).isKnown())
      op.fail(kUnknownRank);
    return differ(op.at(x, axis), 1);
  });
  return op.removeAxes(x, axes);
}

static Dims inferUnsqueeze(OpShapes &op) {
  Dims x = op.getInput();
  for (Extent axis : op.getInts({{"AxesTensorList", "AxesTensor", "axes"}, 1}))
    x.insert(x.begin() + op.getAxis(axis, x.size() + 1), 1);
  return x;
}

static Dims inferTranspose(OpShapes &op) {
  Dims dims = op.getInts(op.isPir() ? "perm" : "axis");
  Dims x = op.getInput({"X", 0}, dims.size());
  for (Extent &entry : dims)
    entry = op.at(x, entry);
  return dims;
}

/// The shape that all `items` share.
static Dims mergeAll(OpShapes &op, ArrayRef<Dims> items) {
  Dims dims = items.front();
  for (const Dims &item : items)
    if (op.require(item.size() == dims.size()))
      for (auto [extent, other] : llvm::zip_equal(dims, item))
        extent = op.merge(extent, other);
  return dims;
}

static Dims inferConcat(OpShapes &op) {
  SmallVector<Dims> items = op.getInputs();
  Extent axis = op.getInt({{"AxisTensor", "axis"}, 1}, 0), total = 0;
  for (Dims &item : items)
    total = total + std::exchange(op.at(item, axis), Extent());
  Dims dims = mergeAll(op, items);
  op.at(dims, axis) = total;
  return dims;
}

static Dims inferStack(OpShapes &op) {
  SmallVector<Dims> items = op.getInputs();
  Dims dims = mergeAll(op, items);
  size_t axis = op.getAxis(op.getInt("axis", 0), dims.size() + 1);
  dims.insert(dims.begin() + axis, items.size());
  return dims;
}

static Dims inferSplit(OpShapes &op) {
  Dims x = op.getInput();
  bool isEven = op.getInt("num", 0) > 0;
  Extent axis = op.getInt({{"AxisTensor", "axis"}, isEven ? 1u : 2u}, 0);
  size_t count = op.countResults({"Out", 0});
  Dims sections = isEven ? Dims(count, divideExactly(op.at(x, axis), count))
                         : op.getInts({{"SectionsTensorList", "sections"}, 1});
  // A section of -1 takes what the others leave.
  Extent rest = op.at(x, axis);
  for (Extent section : sections)
    rest = section == -1 ? rest : rest - section;
  SmallVector<Dims> parts(sections.size(), x);
  for (auto [part, section] : llvm::zip_equal(parts, sections))
    op.at(part, axis) = section == -1 ? rest : section;
  return op.setResults({"Out", 0}, parts);
}

static Dims inferUnstack(OpShapes &op) {
  Slot slot{op.countResults({"Y", 0}) ? "Y" : "Out", 0};
  Dims part = op.removeAxes(op.getInput(), op.getInt("axis", 0));
  return op.setResults(slot, SmallVector<Dims>(op.countResults(slot), part));
}

static Dims inferMeshgrid(OpShapes &op) {
  Dims grid = llvm::map_to_vector(op.getInputs(), getProduct);
  // The number of extents grows with the square of the number of operands.
  if (grid.size() > 8)
    return op.fail();
  return op.setResults({"Out", 0}, SmallVector<Dims>(grid.size(), grid));
}

static Dims repeat(OpShapes &op, const Source &source) {
  Dims x = op.getInput(), counts = op.getInts(source);
  if (x.size() < counts.size())
    std::swap(x, counts);
  for (auto [extent, count] :
       llvm::zip(llvm::reverse(x), llvm::reverse(counts)))
    extent = extent * count;
  return x;
}

static Dims inferTile(OpShapes &op) {
  return repeat(op,
                {{"RepeatTimes", "repeat_times_tensor", "repeat_times"}, 1});
}

static Dims inferExpand(OpShapes &op) {
  Dims x = op.getInput();
  Dims dims = op.getInts({{"Shape", "expand_shapes_tensor", "shape"}, 1});
  op.require(x.size() <= dims.size());
  for (auto [extent, old] : llvm::zip(llvm::reverse(dims), llvm::reverse(x)))
    if (extent == -1)
      extent = old;
  return dims;
}

/// The `expand` of a ProgramDesc is an older `tile`.
static Dims inferEitherExpand(OpShapes &op) {
  if (op.isPir())
    return inferExpand(op);
  return repeat(op, {{"ExpandTimes", "expand_times_tensor", "expand_times"},
                     kNoPosition});
}

static Dims inferExpandAs(OpShapes &op) {
  for (Slot slot : {Slot{"Y", 1}, Slot{"target_tensor"}})
    if (op.hasInput(slot))
      return op.getInput(slot);
  return op.getInts("target_shape");
}

static Dims inferRepeatInterleave(OpShapes &op) {
  if (op.hasInput({"RepeatsTensor"}))
    return op.fail(kDependsOnData);
  Dims x = op.getInput();
  Extent &extent = op.at(x, op.getInt(op.isPir() ? "axis" : "dim"));
  extent = extent * op.getInt(op.isPir() ? "repeats" : "Repeats");
  return x;
}

static Dims inferPad(OpShapes &op) {
  Dims x = op.getInput(), pads = op.getInts("paddings");
  if (pads.size() != 2 * x.size())
    return op.fail();
  for (auto [axis, extent] : llvm::enumerate(x))
    extent = extent + pads[2 * axis] + pads[2 * axis + 1];
  return x;
}

ArrayRef<ShapeRuleRow> subfloor::paddle::getLayoutRules() {
  static constexpr ShapeRuleRow kRules[] = {
      {inferReshape, "reshape reshape2"},
      {inferFlatten, "flatten_contiguous_range"},
      {inferEitherFlatten, "flatten flatten2"},
      {inferSqueeze, "squeeze squeeze2"},
      {inferUnsqueeze, "unsqueeze unsqueeze2"},
      {inferTranspose, "transpose transpose2"},
      {inferConcat, "concat"},
      {inferStack, "stack"},
      {inferSplit, "split split_with_num"},
      {inferUnstack, "unbind unstack"},
      {inferMeshgrid, "meshgrid"},
      {inferTile, "tile"},
      {inferExpand, "expand_v2"},
      {inferEitherExpand, "expand"},
      {inferExpandAs, "expand_as expand_as_v2"},
      {inferRepeatInterleave, "repeat_interleave"},
      {inferPad, "pad"},
  };
  return kRules;
}
