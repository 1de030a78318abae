//===- OpConverter.cpp - What a pattern sees of a Paddle op ---------------===//

#include "OpConverter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "subfloor/Dialect/Paddle/PaddleDialect.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;

LogicalResult OpConverter::decline(const Twine &why) {
  if (reason.empty())
    reason = why.str();
  return failure();
}

//===----------------------------------------------------------------------===//
// Operands and results
//===----------------------------------------------------------------------===//

static Values selectNamed(ValueRange values, ArrayAttr names, StringRef name) {
  Values selected;
  for (auto [value, attr] : llvm::zip(values, names))
    if (auto text = dyn_cast<StringAttr>(attr); text && text == name)
      selected.push_back(value);
  return selected;
}

bool paddle::isResultOf(Value value, StringRef opName) {
  Operation *producer = value.getDefiningOp();
  return producer && producer->getName().getStringRef() == opName;
}

Values OpConverter::findResults(Slot slot) const {
  if (auto names = findAttr<ArrayAttr>(kOutputsAttr))
    return selectNamed(op->getResults(), names, slot.name);
  if (slot.position >= op->getNumResults())
    return {};
  return {op->getResult(slot.position)};
}

Value OpConverter::getMainResult() const {
  for (StringRef name : {"Out", "Y", "Output"})
    if (Values found = findResults({name, 0}); !found.empty())
      return found.front();
  return {};
}

Values OpConverter::findSlot(Slot slot) const {
  if (auto names = findAttr<ArrayAttr>(kInputsAttr))
    return selectNamed(op->getOperands(), names, slot.name);
  if (slot.position >= op->getNumOperands() ||
      isResultOf(op->getOperand(slot.position), kAbsentOp))
    return {};
  return {op->getOperand(slot.position)};
}

Value OpConverter::findInput(Slot slot) const {
  Values found = findSlot(slot);
  return found.empty() ? Value() : found.front();
}

Values OpConverter::findInputs(Slot slot) const {
  Values found = findSlot(slot);
  if (found.size() == 1 && isResultOf(found.front(), kCombineOp))
    return Values(found.front().getDefiningOp()->getOperands());
  return found;
}

FailureOr<Value> OpConverter::getRankedInput(Slot slot) {
  Value input = findInput(slot);
  if (!input || !isa<RankedTensorType>(input.getType()))
    return decline("operand " + slot.name + " is not a tensor of known rank");
  return input;
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

std::optional<int64_t> paddle::asInt(Attribute attr) {
  auto integer = dyn_cast_if_present<IntegerAttr>(attr);
  if (!integer)
    return std::nullopt;
  return integer.getType().isUnsignedInteger()
             ? integer.getAPSInt().tryExtValue()
             : integer.getValue().trySExtValue();
}

std::optional<double> paddle::asReal(Attribute attr) {
  if (auto real = dyn_cast_if_present<FloatAttr>(attr))
    return real.getValueAsDouble();
  if (auto flag = dyn_cast_if_present<BoolAttr>(attr))
    return flag.getValue();
  return asInt(attr);
}

int64_t OpConverter::getInt(StringRef name, int64_t fallback) const {
  return asInt(findAttr(name)).value_or(fallback);
}

bool OpConverter::getFlag(StringRef name, bool fallback) const {
  return getInt(name, fallback) != 0;
}

StringRef OpConverter::getString(StringRef name) const {
  auto text = findAttr<StringAttr>(name);
  return text ? text.getValue() : StringRef();
}

FailureOr<Shape> OpConverter::getInts(StringRef name) {
  auto list = findAttr<ArrayAttr>(name);
  if (!list || list.size() > kMaxSmallElements || !llvm::all_of(list, asInt))
    return decline("attribute " + name + " is not a short list of integers");
  return Shape(
      llvm::map_range(list, [](Attribute item) { return *asInt(item); }));
}

FailureOr<DType> OpConverter::getDType(StringRef name, Value fallback) {
  StringRef text = getString(name);
  int64_t code = getInt(name, -1);
  std::optional<DType> dtype =
      text.empty() ? getDTypeOfCode(code) : symbolizeDType(text);
  bool isUnset =
      text.empty() ? code == -1 : text.starts_with_insensitive("undefined");
  if (isUnset && fallback)
    dtype = inferDType(getElementTypeOrSelf(fallback));
  if (!dtype)
    return decline("unknown dtype " +
                   (text.empty() ? std::to_string(code) : text.str()));
  return *dtype;
}

FailureOr<Scalar> OpConverter::getScalar(Attribute attr) {
  if (auto list = dyn_cast_if_present<ArrayAttr>(attr)) {
    // PIR may put the name of a dtype first. Two numbers are a complex one.
    ArrayRef<Attribute> parts =
        list.getValue().drop_while(llvm::IsaPred<StringAttr>);
    if (parts.size() == 2 && llvm::all_of(parts, llvm::IsaPred<FloatAttr>))
      return Scalar(std::complex(cast<FloatAttr>(parts[0]).getValueAsDouble(),
                                 cast<FloatAttr>(parts[1]).getValueAsDouble()));
    attr = parts.size() == 1 ? parts[0] : nullptr;
  }
  if (!attr)
    return decline("a value is missing, or is known only at run time");
  llvm::Expected<Scalar> value = Scalar::fromAttribute(attr);
  if (!value)
    return decline(llvm::toString(value.takeError()));
  return *value;
}

FailureOr<Scalar> OpConverter::getScalar(Slot slot, StringRef name) {
  Value input = findInput(slot);
  return getScalar(input ? findConstant(input) : findAttr(name));
}

FailureOr<Scalar> OpConverter::convertScalar(Scalar value, DType dtype) {
  // Values are saved as float64, which rounds the largest int64 up to this.
  const double *real = value.getIf<double>();
  if (real && *real == 0x1p63 && dtype == DType::Int64)
    return Scalar(INT64_MAX);
  bool isHalf = dtype == DType::Float16 || dtype == DType::BFloat16;
  llvm::Expected<Scalar> converted =
      value.convertTo(isHalf ? DType::Float32 : dtype);
  if (!converted)
    return decline(llvm::toString(converted.takeError()));
  return *converted;
}

//===----------------------------------------------------------------------===//
// Small tensors
//===----------------------------------------------------------------------===//

int64_t paddle::getElementCount(ArrayRef<int64_t> shape) {
  int64_t count = 1;
  for (int64_t extent : shape)
    if (extent < 0 || llvm::MulOverflow(count, extent, count))
      return ShapedType::kDynamic;
  return count;
}

bool paddle::isSmall(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto isFew = [](int64_t count) {
    return count >= 0 && count <= kMaxSmallElements;
  };
  return tensor && isFew(tensor.getRank()) &&
         llvm::all_of(tensor.getShape(), isFew) &&
         isFew(getElementCount(tensor.getShape()));
}

DenseElementsAttr paddle::findConstant(Value tensor,
                                       const KnownConstants &constants) {
  DenseElementsAttr constant;
  return matchPattern(tensor, m_Constant(&constant)) ? constant
                                                     : constants.lookup(tensor);
}

Value OpConverter::createInt(int64_t value, Type type) {
  return arith::ConstantOp::create(*this, getIntegerAttr(type, value));
}

static bool isSmallInteger(Type type) {
  Type element = getElementTypeOrSelf(type);
  return isSmall(type) &&
         (element.isSignlessInteger(32) || element.isSignlessInteger(64));
}

FailureOr<SmallTensor> OpConverter::getSmallTensor(Value tensor) {
  if (!tensor || !isSmallInteger(tensor.getType()))
    return decline(kNotShapeArithmetic);
  SmallTensor small{cast<RankedTensorType>(tensor.getType()), {}};
  if (auto listed = tensor.getDefiningOp<tensor::FromElementsOp>()) {
    small.elements = listed.getElements();
  } else if (DenseElementsAttr constant = findConstant(tensor)) {
    for (IntegerAttr element : constant.getValues<IntegerAttr>())
      small.elements.push_back(arith::ConstantOp::create(*this, element));
  } else {
    for (int64_t i = 0; i < small.type.getNumElements(); ++i) {
      Values indices(small.type.getRank());
      int64_t rest = i;
      for (int64_t dim = small.type.getRank(); dim-- > 0;) {
        indices[dim] =
            createInt(rest % small.type.getDimSize(dim), getIndexType());
        rest /= small.type.getDimSize(dim);
      }
      small.elements.push_back(
          tensor::ExtractOp::create(*this, tensor, indices));
    }
  }
  return small;
}

Value OpConverter::createTensor(ArrayRef<int64_t> shape, Type elementType,
                                ValueRange elements) {
  return createOrFold<tensor::FromElementsOp>(
      RankedTensorType::get(shape, elementType), elements);
}

FailureOr<Values> OpConverter::getIntList(const IntListSource &source) {
  Value tensor = findInput(source.tensor);
  if (tensor && !isResultOf(tensor, kCombineOp)) {
    FailureOr<SmallTensor> small = getSmallTensor(tensor);
    if (failed(small))
      return failure();
    return small->elements;
  }
  Values entries = findInputs(tensor ? source.tensor : Slot{source.list});
  if (entries.size() > kMaxSmallElements)
    return decline("a list has too many entries");
  for (Value &entry : entries)
    if (isSmallInteger(entry.getType()) &&
        cast<ShapedType>(entry.getType()).getNumElements() == 1)
      entry = getSmallTensor(entry)->elements.front();
  if (tensor || !entries.empty())
    return entries;

  FailureOr<Shape> literal = getInts(source.attr);
  if (failed(literal))
    return failure();
  for (int64_t entry : *literal)
    entries.push_back(createInt(entry, getI64Type()));
  return entries;
}

FailureOr<Shape> OpConverter::getConstantIntList(const IntListSource &source) {
  FailureOr<Values> entries = getIntList(source);
  if (failed(entries))
    return failure();
  Shape list;
  for (Value entry : *entries) {
    std::optional<int64_t> constant = getConstantIntValue(entry);
    if (!constant)
      return decline(source.attr + " is known only at run time");
    list.push_back(*constant);
  }
  return list;
}
