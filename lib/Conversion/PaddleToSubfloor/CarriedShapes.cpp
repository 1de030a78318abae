//===- CarriedShapes.cpp - Shapes through the ops that stay ---------------===//
//
// A model seldom asks for the shape of an input itself. These rules take a
// fixed input shape through the common layers to where it is asked for.
//
//===----------------------------------------------------------------------===//

#include "OpConverter.h"
#include "mlir/IR/TypeUtilities.h"
#include "subfloor/Dialect/Shapes.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;

using Rule = FailureOr<Shape> (*)(OpConverter &);

constexpr int64_t kDynamic = ShapedType::kDynamic;

static FailureOr<Shape> getInputShape(OpConverter &c, Slot slot) {
  FailureOr<Value> input = c.getRankedInput(slot);
  if (failed(input))
    return failure();
  return Shape(cast<ShapedType>(input->getType()).getShape());
}

static FailureOr<Shape> inferUnchanged(OpConverter &c) {
  return getInputShape(c, {"X", 0});
}

static FailureOr<Shape> inferBroadcast(OpConverter &c) {
  FailureOr<Shape> x = getInputShape(c, {"X", 0});
  FailureOr<Shape> y = getInputShape(c, {"Y", 1});
  if (failed(x) || failed(y))
    return failure();
  if (int64_t axis = c.getInt("axis", -1); axis != -1) {
    if (x->size() < y->size())
      std::swap(x, y);
    if (uint64_t(axis) > x->size() - y->size())
      return failure();
    y->resize(x->size() - axis, 1);
  }
  if (auto shape = llvm::expectedToOptional(getBroadcastShape(*x, *y)))
    return *shape;
  return failure();
}

static FailureOr<Shape> inferEmbedding(OpConverter &c) {
  FailureOr<Shape> ids = getInputShape(c, {"Ids", 0});
  if (succeeded(ids))
    ids->push_back(kDynamic);
  return ids;
}

static FailureOr<Shape> inferTranspose(OpConverter &c) {
  FailureOr<Shape> x = getInputShape(c, {"X", 0});
  FailureOr<Shape> shape = c.getInts(c.findAttr("perm") ? "perm" : "axis");
  if (failed(x) || failed(shape))
    return failure();
  for (int64_t &entry : *shape)
    entry = uint64_t(entry) < x->size() ? (*x)[entry] : kDynamic;
  return shape;
}

static FailureOr<Shape> inferFlatten(OpConverter &c) {
  FailureOr<Shape> x = getInputShape(c, {"X", 0});
  // The `flatten` of a ProgramDesc is an older op, with other attributes.
  if (failed(x) || !c.findAttr("start_axis"))
    return failure();
  int64_t rank = x->size();
  int64_t first = c.getInt("start_axis", 1), last = c.getInt("stop_axis", 1);
  first += first < 0 ? rank : 0;
  last += last < 0 ? rank : 0;
  if (first < 0 || first > last || last >= rank)
    return failure();
  (*x)[first] = getElementCount(ArrayRef(*x).slice(first, last - first + 1));
  x->erase(x->begin() + first + 1, x->begin() + last + 1);
  return x;
}

FailureOr<Shape> paddle::getReshapedShape(OpConverter &c,
                                          ArrayRef<int64_t> input) {
  // Unlike in a fill, the list comes before the tensor.
  Slot tensor = c.findInput({"ShapeTensor"}) ? Slot{} : Slot{"Shape", 1};
  FailureOr<Shape> shape =
      c.getConstantIntList({tensor, "ShapeTensor", "shape"});
  if (failed(shape) || llvm::count(*shape, -1) > 1 ||
      llvm::is_contained(input, 0))
    return failure();
  int64_t *open = llvm::find(*shape, -1);
  for (auto [dim, extent] : llvm::enumerate(*shape)) {
    if (extent < -1 || (extent == 0 && dim >= input.size()))
      return failure();
    extent = extent == 0 ? input[dim] : std::abs(extent);
  }
  if (open != shape->end()) {
    int64_t total = getElementCount(input), others = getElementCount(*shape);
    *open = total > 0 && others > 0 && total % others == 0 ? total / others
                                                           : kDynamic;
  }
  return shape;
}

static FailureOr<Shape> inferReshape(OpConverter &c) {
  FailureOr<Shape> x = getInputShape(c, {"X", 0});
  return failed(x) ? x : getReshapedShape(c, *x);
}

/// The batch of `image`, with its height and width set by `getExtent`.
static FailureOr<Shape>
mapImage(OpConverter &c, ArrayRef<int64_t> image,
         function_ref<int64_t(unsigned axis, int64_t extent)> getExtent) {
  if (image.size() != 4)
    return failure();
  unsigned height = c.getString("data_format") == "NHWC" ? 1 : 2;
  Shape shape(image);
  for (unsigned axis : {0, 1})
    shape[height + axis] = getExtent(axis, image[height + axis]);
  return shape;
}

/// How many places a window takes along the height (0) or the width (1).
static int64_t countWindows(OpConverter &c, unsigned axis, int64_t extent,
                            int64_t window, int64_t dilation) {
  Shape strides = c.getInts("strides").value_or(Shape());
  Shape pads = c.getInts("paddings").value_or(Shape());
  if (pads.size() == 2)
    pads = {pads[0], pads[0], pads[1], pads[1]};
  StringRef algorithm = c.getString("padding_algorithm");
  if (algorithm == "VALID" || algorithm == "SAME")
    pads.assign(4, 0);
  if (strides.size() != 2 || pads.size() != 4)
    return kDynamic;
  int64_t stride = strides[axis], before = pads[2 * axis],
          after = pads[2 * axis + 1];
  if (stride == 0 ||
      !llvm::all_of(ArrayRef{extent, window, dilation, stride, before, after},
                    llvm::isUInt<31>))
    return kDynamic;
  bool roundsUp = c.getFlag("ceil_mode");
  if (algorithm == "SAME")
    return roundsUp ? kDynamic : (extent + stride - 1) / stride;
  int64_t room = extent + before + after - (dilation * (window - 1) + 1);
  return room < 0 ? kDynamic
                  : (room + (roundsUp ? stride - 1 : 0)) / stride + 1;
}

static FailureOr<Shape> inferConvolution(OpConverter &c) {
  FailureOr<Shape> image = getInputShape(c, {"Input", 0});
  Shape filter = getInputShape(c, {"Filter", 1}).value_or(Shape());
  Shape dilations = c.getInts("dilations").value_or(Shape());
  if (failed(image) || filter.size() != 4 || dilations.size() != 2)
    return failure();
  FailureOr<Shape> shape =
      mapImage(c, *image, [&](unsigned axis, int64_t extent) {
        return countWindows(c, axis, extent, filter[2 + axis], dilations[axis]);
      });
  if (succeeded(shape))
    (*shape)[c.getString("data_format") == "NHWC" ? 3 : 1] = filter[0];
  return shape;
}

static FailureOr<Shape> inferPool(OpConverter &c) {
  FailureOr<Shape> image = getInputShape(c, {"X", 0});
  Shape window =
      c.getConstantIntList({{"ksize", 1}, {}, "ksize"}).value_or(Shape());
  if (failed(image) || window.size() != 2)
    return failure();
  return mapImage(c, *image, [&](unsigned axis, int64_t extent) {
    // The saved type has these extents already.
    if (c.getFlag("global_pooling") || c.getFlag("adaptive"))
      return kDynamic;
    return countWindows(c, axis, extent, window[axis], /*dilation=*/1);
  });
}

static Rule findRule(StringRef name) {
  return llvm::StringSwitch<Rule>(name)
      .Cases({"batch_norm", "batch_norm_", "cast", "dropout", "gelu",
              "hard_sigmoid", "hard_swish", "hardsigmoid", "hardswish",
              "layer_norm", "leaky_relu", "relu", "relu6", "scale", "sigmoid",
              "silu", "softmax", "swish", "tanh"},
             inferUnchanged)
      .Cases({"add", "divide", "elementwise_add", "elementwise_div",
              "elementwise_mul", "elementwise_sub", "multiply", "subtract"},
             inferBroadcast)
      .Cases({"conv2d", "depthwise_conv2d"}, inferConvolution)
      .Cases({"embedding", "lookup_table_v2"}, inferEmbedding)
      .Cases({"flatten", "flatten_contiguous_range"}, inferFlatten)
      .Case("pool2d", inferPool)
      .Cases({"reshape", "reshape2"}, inferReshape)
      .Cases({"transpose", "transpose2"}, inferTranspose)
      .Default(nullptr);
}

void paddle::refineCarriedShape(OpConverter &c) {
  Value result = c.getMainResult();
  auto type = result ? dyn_cast<RankedTensorType>(result.getType()) : nullptr;
  Rule rule = findRule(c.op->getName().stripDialect());
  if (!type || type.hasStaticShape() || !rule)
    return;
  FailureOr<Shape> inferred = rule(c);
  if (failed(inferred) ||
      failed(verifyCompatibleShape(*inferred, type.getShape())))
    return;
  for (auto [extent, declared] : llvm::zip_equal(*inferred, type.getShape()))
    if (ShapedType::isStatic(declared))
      extent = declared;
  result.setType(type.clone(*inferred));
}
