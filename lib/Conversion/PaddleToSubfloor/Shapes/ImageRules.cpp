//===- ImageRules.cpp - Shapes of ops on batches of images ----------------===//

#include "OpShapes.h"

#include <cmath>

using namespace subfloor::paddle;
using llvm::ArrayRef;
using llvm::StringRef;

namespace {
/// An operand with a batch, channels, and one to three spatial axes.
struct Image {
  Image(OpShapes &op, Slot slot = {"X", 0}) : space(op.getInput(slot)) {
    if (!op.require(space.size() >= 3 && space.size() <= 5))
      space = Dims(4);
    hasChannelsLast = op.getString("data_format").ends_with("C") ||
                      op.getString("data_layout").ends_with("C");
    batch = space.front();
    channels = hasChannelsLast ? space.back() : space[1];
    space = op.removeAxes(space, {0, hasChannelsLast ? -1 : 1});
  }

  Dims getDims() const {
    return concatenate(batch, hasChannelsLast ? concatenate(space, channels)
                                              : concatenate(channels, space));
  }

  Extent batch, channels;
  Dims space;
  bool hasChannelsLast;
};

/// How a window slides along one axis.
struct Window {
  Extent countPlaces(Extent extent, bool roundsUp = false) const {
    Extent room = extent + padding - span;
    if (room < 0)
      return {};
    return (roundsUp ? divideUp(room, stride) : room / stride) + 1;
  }

  /// From its first element to its last.
  Extent span;
  Extent stride;
  /// On both sides together.
  Extent padding;
};
} // namespace

/// One number for each spatial axis.
static Dims getPerAxis(OpShapes &op, const Image &image, const Source &source,
                       Extent fallback = {}) {
  Dims values = op.getInts(source);
  op.require(values.empty() || values.size() == image.space.size());
  values.resize(image.space.size(), fallback);
  return values;
}

static llvm::SmallVector<Window> getWindows(OpShapes &op, const Image &image,
                                            ArrayRef<Extent> sizes) {
  size_t rank = image.space.size();
  Dims strides = getPerAxis(op, image, "strides");
  Dims dilations = getPerAxis(op, image, "dilations", 1);
  Dims pads = op.getInts("paddings");
  StringRef algorithm = op.getString("padding_algorithm");
  llvm::SmallVector<Window> windows(rank);
  for (auto [axis, window] : llvm::enumerate(windows)) {
    op.require(!(sizes[axis] < 1) && strides[axis] > 0 && dilations[axis] > 0);
    window = {(sizes[axis] - 1) * dilations[axis] + 1, strides[axis], 0};
    if (algorithm == "SAME") {
      // Paddle ignores the dilation here.
      window.span = sizes[axis];
      Extent extent = image.space[axis];
      Extent last = (divideUp(extent, window.stride) - 1) * window.stride;
      window.padding = max(last + window.span - extent, 0);
    } else if (algorithm != "VALID") {
      op.require(pads.size() == rank || pads.size() == 2 * rank);
      window.padding = pads.size() == rank
                           ? op.at(pads, axis) * 2
                           : op.at(pads, 2 * axis) + op.at(pads, 2 * axis + 1);
    }
  }
  return windows;
}

static void slide(OpShapes &op, Image &image, ArrayRef<Extent> sizes) {
  for (auto [axis, window] : llvm::enumerate(getWindows(op, image, sizes)))
    image.space[axis] =
        window.countPlaces(image.space[axis], op.getFlag("ceil_mode"));
}

template <unsigned FilterPosition>
static Dims inferConvolution(OpShapes &op) {
  Image image(op, {"Input", 0});
  Dims filter = op.getInput({"Filter", FilterPosition}, image.space.size() + 2);
  slide(op, image, ArrayRef(filter).drop_front(2));
  image.channels = filter[0];
  return image.getDims();
}

static Dims inferTransposedConvolution(OpShapes &op) {
  Image image(op, {"Input", 0});
  Dims filter = op.getInput({"Filter", 1}, image.space.size() + 2);
  image.channels = filter[1] * op.getInt("groups", 1);
  if (Source stated({"output_size"}, 2); !op.getInts(stated).empty()) {
    image.space = getPerAxis(op, image, stated);
    return image.getDims();
  }
  Dims extra = getPerAxis(op, image, "output_padding", 0);
  for (auto [axis, window] :
       llvm::enumerate(getWindows(op, image, ArrayRef(filter).drop_front(2))))
    image.space[axis] = (image.space[axis] - 1) * window.stride + window.span -
                        window.padding + extra[axis];
  return image.getDims();
}

static Dims inferPool(OpShapes &op) {
  Image image(op);
  Dims sizes = getPerAxis(op, image, {{"ksize", "kernel_size"}, 1});
  if (op.getFlag("global_pooling"))
    // With both flags, Paddle's result depends on its version.
    image.space.assign(sizes.size(), op.getFlag("adaptive") ? Extent() : 1);
  else if (op.getFlag("adaptive"))
    image.space = sizes;
  else
    slide(op, image, sizes);
  return op.setResults({"Mask", 1}, image.getDims());
}

static Dims inferUnfold(OpShapes &op) {
  Image image(op);
  Dims sizes = getPerAxis(op, image, "kernel_sizes");
  Dims pads = op.getInts("paddings");
  llvm::SmallVector<Window> windows = getWindows(op, image, sizes);
  Extent places = 1;
  for (auto [axis, window] : llvm::enumerate(windows)) {
    // Here the paddings are in the order top, left, bottom, right.
    window.padding = op.at(pads, axis) + op.at(pads, axis + 2);
    places = places * window.countPlaces(image.space[axis]);
  }
  return {image.batch, image.channels * getProduct(sizes), places};
}

/// Paddle multiplies in float32 or in float64, depending on its version. The
/// extent is certain where the two agree.
static Extent scaleExtent(Extent extent, std::optional<double> scale) {
  constexpr int64_t kLimit = 1 << 24;
  if (!(extent < kLimit && scale && *scale > 0 && *scale < kLimit))
    return {};
  auto wide = int64_t(double(extent.get()) * *scale);
  auto narrow = int64_t(float(extent.get()) * float(*scale));
  return wide == narrow ? wide : Extent();
}

static Dims inferInterpolation(OpShapes &op) {
  Image image(op);
  for (Slot slot : {Slot{"SizeTensor", 2}, Slot{"OutSize", 1}})
    if (op.hasInput(slot)) {
      image.space = getPerAxis(op, image, {{slot.name}, slot.position});
      return image.getDims();
    }
  auto scales = op.getReals({{"Scale", "scale"}, 3});
  if (scales.size() == 1)
    scales.resize(image.space.size(), scales.front());
  // The older ops of a ProgramDesc have a scale of 0 where they have none.
  if (scales.empty() || (scales.front() && *scales.front() <= 0)) {
    Dims sizes{op.getInt("out_d"), op.getInt("out_h"), op.getInt("out_w")};
    image.space = Dims(ArrayRef(sizes).take_back(image.space.size()));
  } else if (op.require(scales.size() == image.space.size())) {
    for (auto [extent, scale] : llvm::zip_equal(image.space, scales))
      extent = scaleExtent(extent, scale);
  }
  return image.getDims();
}

static Dims inferPadding(OpShapes &op) {
  Image image(op);
  Dims pads = op.getInts({{"Paddings", "paddings"}, 1});
  if (pads.size() != 2 * image.space.size())
    return op.fail();
  // The list starts with the last axis.
  std::reverse(pads.begin(), pads.end());
  for (auto [axis, extent] : llvm::enumerate(image.space))
    extent = extent + pads[2 * axis] + pads[2 * axis + 1];
  return image.getDims();
}

static Dims inferPixelShuffle(OpShapes &op) {
  Image image(op);
  Extent up = op.getInt("upscale_factor", 1);
  Extent down = op.getInt("downscale_factor", 1);
  for (Extent &extent : image.space) {
    extent = divideExactly(extent * up, down);
    image.channels = divideExactly(image.channels * down, up);
  }
  return image.getDims();
}

static Dims inferGridSample(OpShapes &op) {
  Image image(op);
  image.space =
      op.removeAxes(op.getInput({"Grid", 1}, image.space.size() + 2), {0, -1});
  return image.getDims();
}

static Dims inferRegions(OpShapes &op) {
  return {op.getInput({"ROIs", 1}, /*rank=*/2).front(), Image(op).channels,
          op.getInt("pooled_height"), op.getInt("pooled_width")};
}

static Dims inferYoloBox(OpShapes &op) {
  Image image(op);
  Extent count = getProduct(image.space) * (op.getInts("anchors").size() / 2);
  op.setResults({"Scores", 1},
                Dims{image.batch, count, op.getInt("class_num")});
  return op.setResults({"Boxes", 0}, Dims{image.batch, count, 4});
}

static Dims inferPriorBox(OpShapes &op) {
  // Each distinct ratio counts once, and 1 is always among them.
  llvm::SmallVector<double> ratios{1};
  for (std::optional<double> ratio : op.getReals("aspect_ratios")) {
    auto isSame = [&](double other) { return std::abs(*ratio - other) < 1e-6; };
    if (!op.require(ratio > 0) || llvm::any_of(ratios, isSame))
      continue;
    ratios.push_back(*ratio);
    if (op.getFlag("flip"))
      ratios.push_back(1 / *ratio);
  }
  Extent count = ratios.size() * op.getReals("min_sizes").size() +
                 op.getReals("max_sizes").size();
  Dims dims = concatenate(Image(op, {"Input", 0}).space, {count, 4});
  op.setResults({"Variances", 1}, dims);
  return op.setResults({"Boxes", 0}, dims);
}

static Dims inferBoxCoder(OpShapes &op) {
  Slot target{"TargetBox", 2};
  if (op.getString("code_type") == "decode_center_size")
    return op.setResults({"OutputBox", 0}, op.getInput(target, /*rank=*/3));
  Dims priors = op.getInput({"PriorBox", 0}, /*rank=*/2);
  return op.setResults(
      {"OutputBox", 0},
      concatenate(op.getInput(target, /*rank=*/2).front(), priors));
}

ArrayRef<ShapeRuleRow> subfloor::paddle::getImageRules() {
  static constexpr ShapeRuleRow kRules[] = {
      {inferConvolution<1>, "conv2d conv3d depthwise_conv2d"},
      {inferConvolution<2>, "deformable_conv deformable_conv_v1"},
      {inferTransposedConvolution,
       "conv2d_transpose conv3d_transpose depthwise_conv2d_transpose"},
      {inferPool, "max_pool2d_with_index max_pool3d_with_index pool2d pool3d"},
      {inferUnfold, "unfold"},
      {inferInterpolation,
       "bicubic_interp bicubic_interp_v2 bilinear_interp bilinear_interp_v2 "
       "linear_interp linear_interp_v2 nearest_interp nearest_interp_v2 "
       "trilinear_interp trilinear_interp_v2"},
      {inferPadding, "pad3d"},
      {inferPixelShuffle, "pixel_shuffle pixel_unshuffle"},
      {inferGridSample, "grid_sample grid_sampler"},
      {inferRegions, "roi_align roi_pool"},
      {inferYoloBox, "yolo_box"},
      {inferPriorBox, "prior_box"},
      {inferBoxCoder, "box_coder"},
  };
  return kRules;
}
