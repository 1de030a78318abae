//===- ShapeArithmetic.cpp - The ops that shapes are computed with --------===//
//
// They become `arith` ops on scalars. So the static part of a shape folds even
// when the rest is dynamic, and no kernel is launched to compute a size (P3).
//
//===----------------------------------------------------------------------===//

#include "OpConverter.h"
#include "Shapes/OpShapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "subfloor/Dialect/Paddle/PaddleDialect.h"
#include "subfloor/Dialect/Shapes.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;

static bool isShapeDType(DType dtype) {
  return dtype == DType::Int32 || dtype == DType::Int64;
}

static FailureOr<Value> createConstant(OpConverter &c, const Scalar &value,
                                       DType dtype) {
  FailureOr<Scalar> converted = c.convertScalar(value, dtype);
  if (failed(converted))
    return failure();
  return c.createInt(converted->getIf<APSInt>()->getExtValue(),
                     getElementType(dtype, c.getContext()));
}

static Values getExtents(OpConverter &c, Value tensor, Type type) {
  Values extents;
  for (int64_t dim : llvm::seq(cast<ShapedType>(tensor.getType()).getRank()))
    extents.push_back(c.createOrFold<arith::IndexCastOp>(
        type, c.createOrFold<tensor::DimOp>(tensor, dim)));
  return extents;
}

template <unsigned Width>
static FailureOr<Value> convertShape(OpConverter &c) {
  FailureOr<Value> input = c.getRankedInput({"Input", 0});
  if (failed(input))
    return failure();
  Type type = c.getIntegerType(Width);
  Values extents = getExtents(c, *input, type);
  return c.createTensor(extents.size(), type, extents);
}

static FailureOr<Value> convertNumel(OpConverter &c) {
  FailureOr<Value> input = c.getRankedInput({"Input", 0});
  if (failed(input) || !isSmall(c.getMainResult().getType()))
    return failure();
  // Before Paddle 2.5 the result had the shape [1].
  auto declared = cast<ShapedType>(c.getMainResult().getType());
  Value count = c.createInt(1, c.getI64Type());
  for (Value extent : getExtents(c, *input, c.getI64Type()))
    count = c.createOrFold<arith::MulIOp>(count, extent);
  return c.createTensor(Shape(declared.getRank(), 1), c.getI64Type(), count);
}

/// A tensor of the numbers in `values`; of rank 1 unless a shape is given.
static FailureOr<Value> createLiteral(OpConverter &c, ArrayAttr values,
                                      std::optional<Shape> shape) {
  FailureOr<DType> dtype = c.getDType("dtype");
  if (failed(dtype) || !isShapeDType(*dtype) || !values ||
      values.size() > kMaxSmallElements)
    return c.decline(kNotShapeArithmetic);
  Values elements;
  for (Attribute attr : values) {
    FailureOr<Scalar> value = c.getScalar(attr);
    if (failed(value))
      return failure();
    FailureOr<Value> element = createConstant(c, *value, *dtype);
    if (failed(element))
      return failure();
    elements.push_back(*element);
  }
  if (!shape)
    shape = Shape{int64_t(elements.size())};
  if (getElementCount(*shape) != int64_t(elements.size()))
    return c.decline("the values do not fit the shape");
  return c.createTensor(*shape, getElementType(*dtype, c.getContext()),
                        elements);
}

static FailureOr<Value> convertFullIntArray(OpConverter &c) {
  return createLiteral(c, c.findAttr<ArrayAttr>("value"), std::nullopt);
}

static FailureOr<Value> convertAssignValue(OpConverter &c) {
  // PIR assigns in place, to a fresh fill as a rule.
  if (c.op->getNumOperands() && isResultOf(c.op->getOperand(0), kReadOp))
    return c.decline("it overwrites a value that is read again");
  FailureOr<Shape> shape = c.getInts("shape");
  if (failed(shape))
    return failure();
  ArrayAttr values = c.getArrayAttr({});
  for (StringRef name : {"int32_values", "int64_values", "values"})
    if (auto list = c.findAttr<ArrayAttr>(name); list && !list.empty())
      values = list;
  return createLiteral(c, values, shape);
}

static FailureOr<Value> convertAssign(OpConverter &c) {
  return c.getRankedInput({"X", 0});
}

static FailureOr<Value> convertSlice(OpConverter &c) {
  FailureOr<SmallTensor> input = c.getSmallTensor(c.findInput({"Input", 0}));
  if (failed(input) || input->type.getRank() != 1)
    return c.decline(kNotShapeArithmetic);
  FailureOr<Shape> starts =
      c.getConstantIntList({{"StartsTensor", 1}, "StartsTensorList", "starts"});
  FailureOr<Shape> ends =
      c.getConstantIntList({{"EndsTensor", 2}, "EndsTensorList", "ends"});
  if (failed(starts) || failed(ends) || starts->size() != 1 ||
      ends->size() != 1)
    return c.decline("it needs one start and one end");

  int64_t size = input->elements.size();
  auto clamp = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
  };
  int64_t start = clamp(starts->front());
  int64_t count = std::max<int64_t>(clamp(ends->front()) - start, 0);
  Shape shape{count};
  if (auto axes = c.findAttr<ArrayAttr>("decrease_axis");
      axes && !axes.empty()) {
    if (count != 1)
      return c.decline("the index is out of range");
    // Before Paddle 2.5 there was no rank 0, and the result kept the shape [1].
    auto declared = dyn_cast<RankedTensorType>(c.getMainResult().getType());
    if (!declared || declared.getRank() != 1)
      shape.clear();
  }
  return c.createTensor(shape, input->type.getElementType(),
                        ArrayRef(input->elements).slice(start, count));
}

/// `elements` in the shape that the op's shape rule gives.
static FailureOr<Value> createResult(OpConverter &c, Type elementType,
                                     ValueRange elements) {
  auto type = dyn_cast_if_present<RankedTensorType>(
      OpShapes(c).getType(cast<OpResult>(c.getMainResult())));
  if (!type || getElementCount(type.getShape()) != int64_t(elements.size()))
    return c.decline("the shape does not fit");
  return c.createTensor(type.getShape(), elementType, elements);
}

/// Any op that keeps the elements in their order.
static FailureOr<Value> convertReshape(OpConverter &c) {
  FailureOr<SmallTensor> x = c.getSmallTensor(c.findInput({"X", 0}));
  if (failed(x))
    return failure();
  return createResult(c, x->type.getElementType(), x->elements);
}

static FailureOr<Value> convertGather(OpConverter &c) {
  FailureOr<SmallTensor> x = c.getSmallTensor(c.findInput({"X", 0}));
  if (failed(x) || x->type.getRank() != 1)
    return c.decline(kNotShapeArithmetic);
  FailureOr<Shape> indices = c.getConstantIntList({{"Index", 1}, {}, "Index"});
  if (failed(indices))
    return failure();
  Values elements;
  for (uint64_t index : *indices) {
    if (index >= x->elements.size())
      return c.decline("the index is out of range");
    elements.push_back(x->elements[index]);
  }
  return createResult(c, x->type.getElementType(), elements);
}

static FailureOr<Value> convertProduct(OpConverter &c) {
  FailureOr<SmallTensor> x = c.getSmallTensor(c.findInput({"X", 0}));
  if (failed(x) ||
      x->type.getElementType() != getElementTypeOrSelf(c.getMainResult()))
    return c.decline(kNotShapeArithmetic);
  Value product = c.createInt(1, x->type.getElementType());
  for (Value element : x->elements)
    product = c.createOrFold<arith::MulIOp>(product, element);
  return createResult(c, product.getType(), product);
}

static FailureOr<Value> convertCast(OpConverter &c) {
  FailureOr<Value> x = c.getRankedInput({"X", 0});
  FailureOr<DType> dtype =
      c.getDType(c.findAttr("out_dtype") ? "out_dtype" : "dtype");
  if (failed(x) || failed(dtype))
    return failure();
  auto from = cast<RankedTensorType>(x->getType());
  Type to = getElementType(*dtype, c.getContext());
  if (from.getElementType() == to)
    return x;

  // Paddle casts the value of a fill to the fill's dtype.
  if (isSmall(from) && from.getNumElements() == 1 &&
      (isa<FloatType>(from.getElementType()) || isa<FloatType>(to)))
    return createCastFill(c, *x, *dtype);

  FailureOr<SmallTensor> small = c.getSmallTensor(*x);
  if (failed(small) || !isShapeDType(*dtype))
    return c.decline(kNotShapeArithmetic);
  for (Value &element : small->elements)
    element = *dtype == DType::Int64
                  ? c.createOrFold<arith::ExtSIOp>(to, element)
                  : c.createOrFold<arith::TruncIOp>(to, element);
  return c.createTensor(from.getShape(), to, small->elements);
}

static FailureOr<Value> convertScale(OpConverter &c) {
  FailureOr<Value> x = c.getRankedInput({"X", 0});
  FailureOr<Scalar> scale = c.getScalar({"ScaleTensor", 1}, "scale");
  FailureOr<Scalar> bias = c.getScalar({"BiasTensor", 2}, "bias");
  if (failed(x) || failed(scale) || failed(bias))
    return failure();
  auto equals = [](const Scalar &value, double expected) {
    auto real = llvm::expectedToOptional(value.convertTo(DType::Float64));
    return real && *real->getIf<double>() == expected;
  };
  // Exporters put this before each fetch, of whatever type.
  if (equals(*scale, 1) && equals(*bias, 0))
    return x;

  FailureOr<SmallTensor> small = c.getSmallTensor(*x);
  if (failed(small))
    return failure();
  // Paddle makes integers of both first.
  DType dtype = *inferDType(small->type.getElementType());
  FailureOr<Value> factor = createConstant(c, *scale, dtype);
  FailureOr<Value> addend = createConstant(c, *bias, dtype);
  if (failed(factor) || failed(addend))
    return failure();
  if (!c.getFlag("bias_after_scale", true))
    addend = c.createOrFold<arith::MulIOp>(*addend, *factor);
  for (Value &element : small->elements)
    element = c.createOrFold<arith::AddIOp>(
        c.createOrFold<arith::MulIOp>(element, *factor), *addend);
  return c.createTensor(small->type.getShape(), small->type.getElementType(),
                        small->elements);
}

template <typename ScalarOp>
static FailureOr<Value> convertBinary(OpConverter &c) {
  FailureOr<SmallTensor> x = c.getSmallTensor(c.findInput({"X", 0}));
  FailureOr<SmallTensor> y = c.getSmallTensor(c.findInput({"Y", 1}));
  if (failed(x) || failed(y) ||
      x->type.getElementType() != y->type.getElementType() ||
      (x->type != y->type && x->elements.size() != 1 &&
       y->elements.size() != 1))
    return c.decline(kNotShapeArithmetic);
  if (x->type.getRank() != y->type.getRank() && c.getInt("axis", -1) > 0)
    return c.decline("it broadcasts along an axis");
  Shape shape =
      llvm::cantFail(getBroadcastShape(x->type.getShape(), y->type.getShape()));
  Values elements(ShapedType::getNumElements(shape));
  for (auto [i, element] : llvm::enumerate(elements))
    element = c.createOrFold<ScalarOp>(x->elements[i % x->elements.size()],
                                       y->elements[i % y->elements.size()]);
  return c.createTensor(shape, x->type.getElementType(), elements);
}

/// Lays the items of a list end to end, along a new or their first dimension.
static FailureOr<Value> join(OpConverter &c, int64_t axis, bool isNewAxis) {
  Values items = c.findInputs({"X", 0});
  Values elements;
  Shape shape;
  Type elementType;
  for (Value value : items) {
    FailureOr<SmallTensor> item = c.getSmallTensor(value);
    if (failed(item) || elements.size() > kMaxSmallElements)
      return c.decline(kNotShapeArithmetic);
    Shape itemShape(item->type.getShape());
    if (isNewAxis)
      itemShape.insert(itemShape.begin(), 1);
    if (itemShape.empty() || (axis != 0 && axis != -int64_t(itemShape.size())))
      return c.decline("it does not join along the first dimension");
    if (!elementType) {
      shape = itemShape;
      elementType = item->type.getElementType();
    } else if (elementType == item->type.getElementType() &&
               ArrayRef(shape).drop_front() ==
                   ArrayRef(itemShape).drop_front()) {
      shape.front() += itemShape.front();
    } else {
      return c.decline("the items do not match");
    }
    llvm::append_range(elements, item->elements);
  }
  if (items.empty())
    return c.decline("it has no items");
  return c.createTensor(shape, elementType, elements);
}

static FailureOr<Value> convertStack(OpConverter &c) {
  return join(c, c.getInt("axis", 0), /*isNewAxis=*/true);
}

static FailureOr<Value> convertConcat(OpConverter &c) {
  FailureOr<Scalar> axis = c.getScalar({"AxisTensor", 1}, "axis");
  if (failed(axis) || failed(axis = c.convertScalar(*axis, DType::Int64)))
    return failure();
  return join(c, axis->getIf<APSInt>()->getExtValue(), /*isNewAxis=*/false);
}

PatternTable paddle::getShapeArithmeticPatterns() {
  return {
      {"shape", convertShape<32>},
      {"shape64", convertShape<64>},
      {"numel", convertNumel},
      {"size", convertNumel},
      {"full_int_array", convertFullIntArray},
      {"assign_value", convertAssignValue},
      {"assign_value_", convertAssignValue},
      {"assign", convertAssign},
      {"slice", convertSlice},
      {"reshape", convertReshape},
      {"reshape2", convertReshape},
      {"flatten", convertReshape},
      {"flatten_contiguous_range", convertReshape},
      {"squeeze", convertReshape},
      {"squeeze2", convertReshape},
      {"unsqueeze", convertReshape},
      {"unsqueeze2", convertReshape},
      {"gather", convertGather},
      {"prod", convertProduct},
      {"reduce_prod", convertProduct},
      {"cast", convertCast},
      {"scale", convertScale},
      {"add", convertBinary<arith::AddIOp>},
      {"elementwise_add", convertBinary<arith::AddIOp>},
      {"subtract", convertBinary<arith::SubIOp>},
      {"elementwise_sub", convertBinary<arith::SubIOp>},
      {"multiply", convertBinary<arith::MulIOp>},
      {"elementwise_mul", convertBinary<arith::MulIOp>},
      {"maximum", convertBinary<arith::MaxSIOp>},
      {"elementwise_max", convertBinary<arith::MaxSIOp>},
      {"minimum", convertBinary<arith::MinSIOp>},
      {"elementwise_min", convertBinary<arith::MinSIOp>},
      {"stack", convertStack},
      {"concat", convertConcat},
  };
}
