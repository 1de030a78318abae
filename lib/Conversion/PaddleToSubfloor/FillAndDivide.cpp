//===- FillAndDivide.cpp - The ops that become Subfloor's -----------------===//
//
// The patterns build what the op says and leave the judging to our verifiers,
// whose message becomes the reason if the op has to stay.
//
//===----------------------------------------------------------------------===//

#include "OpConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"
#include "subfloor/Dialect/Shapes.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;

namespace {
/// The shape of a result, and the operands that give its `?`.
struct Extents {
  Shape shape;
  Values sizes = {};
  Value tensor = {};
};
} // namespace

//===----------------------------------------------------------------------===//
// Shape, place and value
//===----------------------------------------------------------------------===//

static FailureOr<Extents> toExtents(OpConverter &c, ValueRange entries) {
  Extents extents;
  for (Value entry : entries) {
    std::optional<int64_t> constant = getConstantIntValue(entry);
    if (constant && *constant < 0)
      return c.decline("an extent is negative");
    extents.shape.push_back(constant.value_or(ShapedType::kDynamic));
    if (!constant)
      extents.sizes.push_back(entry);
  }
  return extents;
}

/// `position` is that of the shape among the operands of a PIR op.
static FailureOr<Extents> getStatedExtents(OpConverter &c, unsigned position) {
  Slot slot{"ShapeTensor", position};
  Value tensor = c.findInput(slot);
  auto type =
      dyn_cast_if_present<RankedTensorType>(tensor ? tensor.getType() : Type());
  if (type && !c.findConstant(tensor) &&
      !tensor.getDefiningOp<tensor::FromElementsOp>()) {
    auto declared = dyn_cast<RankedTensorType>(c.getMainResult().getType());
    if (!isSmall(type) && !declared)
      return c.decline("the rank of the result is unknown");
    int64_t rank = isSmall(type) ? type.getNumElements() : declared.getRank();
    return Extents{Shape(rank, ShapedType::kDynamic), {}, tensor};
  }
  FailureOr<Values> entries = c.getIntList({slot, "ShapeTensorList", "shape"});
  if (failed(entries))
    return failure();
  return toExtents(c, *entries);
}

static Extents getExtentsOf(OpConverter &c, Value tensor) {
  return {Shape(cast<RankedTensorType>(tensor.getType()).getShape()),
          tensor::createDynamicDimValues(c, c.getLoc(), tensor)};
}

/// A GPU place means "where the program computes", and pinned memory is host
/// memory. So neither ties the program to a target.
static FailureOr<PlaceAttr> getPlace(OpConverter &c) {
  enum Kind : int64_t { Undefined, CPU, GPU, Pinned, XPU };
  // `place_type` counts from -1, and the first entry of a PIR place from 0.
  int64_t kind = std::min<int64_t>(c.getInt("place_type", -1), XPU) + 1;
  if (auto place = c.findAttr<ArrayAttr>("place"); place && !place.empty())
    kind = getConstantIntValue(place[0]).value_or(-1);
  if (kind == Undefined && c.getFlag("force_cpu"))
    kind = CPU;
  if (kind == CPU || kind == Pinned)
    return PlaceAttr::get(c.getContext(), Place::CPU);
  if (kind == Undefined || kind == GPU)
    return PlaceAttr();
  return c.decline(kind == XPU ? "the place is an XPU" : "unknown place");
}

static FailureOr<Scalar> getLiteral(OpConverter &c) {
  if (c.getString("str_value").empty())
    return c.getScalar(c.findAttr("value"));
  // Paddle reads even an integer as a float64.
  FailureOr<Scalar> text = c.getScalar(c.findAttr("str_value"));
  if (failed(text) || !text->getIf<APSInt>())
    return text;
  return c.convertScalar(*text, DType::Float64);
}

static Type getType(OpConverter &c, const Extents &extents, DType dtype) {
  return RankedTensorType::get(extents.shape,
                               getElementType(dtype, c.getContext()));
}

/// `value` is the operand that holds the value, if there is one.
static FailureOr<Value> createFill(OpConverter &c, Value value,
                                   const FailureOr<Extents> &extents,
                                   FailureOr<DType> dtype) {
  FailureOr<PlaceAttr> place = getPlace(c);
  if (failed(extents) || failed(dtype) || failed(place))
    return failure();
  Attribute literal;
  if (!value || c.findConstant(value)) {
    FailureOr<Scalar> scalar =
        value ? c.getScalar(c.findConstant(value)) : getLiteral(c);
    if (failed(scalar) || failed(scalar = c.convertScalar(*scalar, *dtype)))
      return failure();
    literal = scalar->toAttribute(c.getContext());
    value = nullptr;
  }
  return FillConstantOp::create(c, getType(c, *extents, *dtype), value, literal,
                                extents->sizes, extents->tensor, *dtype, *place)
      .getResult();
}

FailureOr<Value> paddle::createCastFill(OpConverter &c, Value tensor,
                                        DType dtype) {
  return createFill(c, tensor, getExtentsOf(c, tensor), dtype);
}

static FailureOr<Value> createEmpty(OpConverter &c,
                                    const FailureOr<Extents> &extents,
                                    FailureOr<DType> dtype) {
  FailureOr<PlaceAttr> place = getPlace(c);
  if (failed(extents) || failed(dtype) || failed(place))
    return failure();
  return EmptyOp::create(c, getType(c, *extents, *dtype), extents->sizes,
                         extents->tensor, *dtype, *place)
      .getResult();
}

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

static FailureOr<Value> convertFill(OpConverter &c) {
  FailureOr<Extents> extents = getStatedExtents(c, /*position=*/0);
  return createFill(c, c.findInput({"ValueTensor"}), extents,
                    c.getDType("dtype", c.getMainResult()));
}

static FailureOr<Value> convertFullWithTensor(OpConverter &c) {
  if (c.op->getNumOperands() != 2)
    return c.decline("it needs a value and a shape");
  // Before April 2024 the shape came first. Only the types can tell.
  Type first = c.op->getOperand(0).getType();
  bool isShapeFirst =
      isa<TupleType>(first) ||
      (isSmall(first) && cast<ShapedType>(first).getNumElements() != 1) ||
      isa<FloatType>(getElementTypeOrSelf(c.op->getOperand(1)));
  FailureOr<Extents> extents = getStatedExtents(c, !isShapeFirst);
  return createFill(c, c.op->getOperand(isShapeFirst), extents,
                    c.getDType("dtype"));
}

static FailureOr<Value> convertFillLike(OpConverter &c) {
  FailureOr<Value> x = c.getRankedInput({"X", 0});
  if (failed(x))
    return failure();
  return createFill(c, c.findInput({"ValueTensor", 1}), getExtentsOf(c, *x),
                    c.getDType("dtype", *x));
}

static FailureOr<Value> convertFillBatchSizeLike(OpConverter &c) {
  FailureOr<Value> input = c.getRankedInput({"Input", 0});
  FailureOr<Values> entries = c.getIntList({{}, {}, "shape"});
  if (failed(input) || failed(entries))
    return failure();
  uint64_t from = c.getInt("input_dim_idx", 0);
  uint64_t to = c.getInt("output_dim_idx", 0);
  if (from >= cast<ShapedType>(input->getType()).getShape().size() ||
      to >= entries->size())
    return c.decline("input_dim_idx or output_dim_idx is out of range");
  (*entries)[to] = c.createOrFold<tensor::DimOp>(*input, from);
  FailureOr<Extents> extents = toExtents(c, *entries);
  return createFill(c, nullptr, extents, c.getDType("dtype"));
}

static FailureOr<Value> convertEmpty(OpConverter &c) {
  FailureOr<Extents> extents = getStatedExtents(c, /*position=*/0);
  return createEmpty(c, extents, c.getDType("dtype"));
}

static FailureOr<Value> convertEmptyLike(OpConverter &c) {
  FailureOr<Value> x = c.getRankedInput({"X", 0});
  if (failed(x))
    return failure();
  return createEmpty(c, getExtentsOf(c, *x), c.getDType("dtype", *x));
}

static Value appendUnitDims(OpConverter &c, Value tensor, int64_t count) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (count == 0 || type.getRank() == 0)
    return tensor;
  SmallVector<ReassociationIndices> groups(type.getRank());
  for (int64_t dim = 0; dim < type.getRank() + count; ++dim)
    groups[std::min(dim, type.getRank() - 1)].push_back(dim);
  Shape shape(type.getShape());
  shape.append(count, 1);
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(c, c.getLoc(), tensor);
  sizes.append(count, c.getIndexAttr(1));
  return c.createOrFold<tensor::ExpandShapeOp>(type.clone(shape), tensor,
                                               groups, sizes);
}

template <bool IsRemainder>
static FailureOr<Value> convertDivision(OpConverter &c) {
  FailureOr<Value> x = c.getRankedInput({"X", 0});
  FailureOr<Value> y = c.getRankedInput({"Y", 1});
  if (failed(x) || failed(y))
    return failure();
  auto getShape = [](Value tensor) {
    return cast<RankedTensorType>(tensor.getType()).getShape();
  };

  // `axis` says where the lower-rank operand starts. NumPy aligns the ends.
  if (int64_t axis = c.getInt("axis", -1); axis != -1) {
    int64_t surplus = getShape(*x).size() - getShape(*y).size();
    if (axis < 0 || axis > std::abs(surplus))
      return c.decline("axis " + Twine(axis) + " does not fit the ranks");
    Value &shorter = surplus > 0 ? *y : *x;
    shorter = appendUnitDims(c, shorter, std::abs(surplus) - axis);
  }

  Type elementType = getElementTypeOrSelf(*x);
  std::optional<DType> dtype = inferDType(elementType);
  if (!dtype)
    return c.decline("unknown dtype");
  llvm::Expected<Shape> shape = getBroadcastShape(getShape(*x), getShape(*y));
  if (!shape)
    return c.decline(llvm::toString(shape.takeError()));
  auto type = RankedTensorType::get(*shape, elementType);
  if (IsRemainder)
    return DivModOp::create(c, type, type, *x, *y, *dtype).getRemainder();
  return FloorDivOp::create(c, type, *x, *y, *dtype).getResult();
}

PatternTable paddle::getFillAndDividePatterns() {
  return {
      {"fill_constant", convertFill},
      {"full", convertFill},
      {"full_with_tensor", convertFullWithTensor},
      {"fill_any_like", convertFillLike},
      {"full_like", convertFillLike},
      {"fill_constant_batch_size_like", convertFillBatchSizeLike},
      {"full_batch_size_like", convertFillBatchSizeLike},
      {"empty", convertEmpty},
      {"empty_like", convertEmptyLike},
      {"elementwise_floordiv", convertDivision<false>},
      {"floor_divide", convertDivision<false>},
      {"elementwise_mod", convertDivision<true>},
      {"remainder", convertDivision<true>},
  };
}
