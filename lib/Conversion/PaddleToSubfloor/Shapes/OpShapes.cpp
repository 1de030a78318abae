//===- OpShapes.cpp - What a shape rule sees of a Paddle op ---------------===//

#include "OpShapes.h"

#include "../OpConverter.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "subfloor/Dialect/Paddle/PaddleDialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;

static_assert(ShapedType::kDynamic == INT64_MIN, "Extent relies on this");

static ShapeRule findRule(StringRef name) {
  static const llvm::StringMap<ShapeRule> rules = [] {
    llvm::StringMap<ShapeRule> rules;
    for (ArrayRef<ShapeRuleRow> table :
         {getElementwiseRules(), getImageRules(), getIndexingRules(),
          getLayoutRules(), getReductionRules()})
      for (const ShapeRuleRow &row : table)
        for (StringRef op : llvm::split(row.ops, ' '))
          rules[op] = row.rule;
    return rules;
  }();
  // An op that works in place follows the rule of the op that does not.
  name.consume_back("_");
  return rules.lookup(name);
}

OpShapes::OpShapes(const OpConverter &converter)
    : converter(converter), types(converter.op->getNumResults()) {
  ShapeRule rule = findRule(converter.op->getName().stripDialect());
  Dims dims = rule ? rule(*this) : fail(kNoRule);
  auto result = cast_if_present<OpResult>(converter.getMainResult());
  if (result && !types[result.getResultNumber()])
    types[result.getResultNumber()] = withShape(result.getType(), dims);
}

Type OpShapes::getType(OpResult result) const {
  return failure.empty() ? types[result.getResultNumber()] : nullptr;
}

Dims OpShapes::fail(StringRef why) {
  if (failure.empty())
    failure = why;
  return {};
}

bool OpShapes::require(bool condition) {
  if (!condition)
    fail();
  return condition;
}

//===----------------------------------------------------------------------===//
// Operands and attributes
//===----------------------------------------------------------------------===//

/// The types of `values`, with the items of a PIR list in place of the list.
static SmallVector<Type> getItemTypes(ValueRange values) {
  if (values.size() == 1)
    if (auto list = dyn_cast<TupleType>(values.front().getType()))
      return SmallVector<Type>(list.getTypes());
  return llvm::to_vector(values.getTypes());
}

bool OpShapes::isPir() const { return !converter.findAttr(kInputsAttr); }

bool OpShapes::hasInput(Slot slot) const {
  return converter.findInput(slot) != nullptr;
}

bool OpShapes::hasRank(Slot slot) const {
  Value input = converter.findInput(slot);
  return input && isa<RankedTensorType>(input.getType());
}

Dims OpShapes::getDims(Type type) {
  auto tensor = dyn_cast_if_present<RankedTensorType>(type);
  if (!tensor || tensor.getRank() > kMaxSmallElements)
    return fail();
  return Dims(tensor.getShape());
}

Dims OpShapes::getInput(Slot slot) {
  Value input = converter.findInput(slot);
  return getDims(input ? input.getType() : Type());
}

Dims OpShapes::getInput(Slot slot, size_t rank) {
  if (!hasRank(slot))
    return Dims(rank);
  Dims dims = getInput(slot);
  return require(dims.size() == rank) ? dims : Dims(rank);
}

SmallVector<Dims> OpShapes::getInputs(Slot slot) {
  SmallVector<Dims> shapes;
  for (Type type : getItemTypes(converter.findInputs(slot)))
    shapes.push_back(getDims(type));
  if (shapes.empty())
    shapes.push_back(fail());
  return shapes;
}

/// A null attribute stands for a number that is known only at run time.
SmallVector<Attribute> OpShapes::getNumbers(const Source &source) {
  Values tensors;
  Attribute attr;
  for (StringRef name : llvm::reverse(source.names)) {
    if (Values found = converter.findInputs({name, source.position});
        !found.empty())
      tensors = std::move(found);
    if (Attribute found = converter.findAttr(name))
      attr = found;
  }

  SmallVector<Attribute> numbers;
  if (tensors.empty() && attr) {
    auto list = dyn_cast<ArrayAttr>(attr);
    // PIR may put the name of a dtype first.
    llvm::append_range(numbers, (list ? list.getValue() : ArrayRef(attr))
                                    .drop_while(llvm::IsaPred<StringAttr>));
  }
  for (Value tensor : tensors) {
    if (!isSmall(tensor.getType())) {
      // Each item of a list holds one number, whatever is known of its shape.
      if (tensors.size() == 1)
        fail(kRunTimeValue);
      numbers.emplace_back();
    } else if (DenseElementsAttr constant = converter.findConstant(tensor)) {
      llvm::append_range(numbers, constant.getValues<Attribute>());
    } else if (auto listed = tensor.getDefiningOp<tensor::FromElementsOp>()) {
      for (Value element : listed.getElements())
        matchPattern(element, m_Constant(&numbers.emplace_back()));
    } else {
      numbers.append(cast<ShapedType>(tensor.getType()).getNumElements(), {});
    }
  }
  if (!require(numbers.size() <= kMaxSmallElements))
    numbers.clear();
  return numbers;
}

/// PIR keeps some counts in float tensors.
static Extent toExtent(Attribute number) {
  if (std::optional<int64_t> integer = asInt(number))
    return *integer;
  double real = asReal(number).value_or(NAN);
  return real == std::trunc(real) && std::abs(real) < 0x1p53 ? int64_t(real)
                                                             : Extent();
}

Dims OpShapes::getInts(const Source &source) {
  return llvm::map_to_vector(getNumbers(source), toExtent);
}

SmallVector<std::optional<double>> OpShapes::getReals(const Source &source) {
  return llvm::map_to_vector(getNumbers(source), asReal);
}

Extent OpShapes::getInt(const Source &source, Extent fallback) {
  Dims values = getInts(source);
  require(values.size() <= 1);
  return values.empty() ? fallback : values.front();
}

bool OpShapes::getFlag(StringRef name) const { return converter.getFlag(name); }

StringRef OpShapes::getString(StringRef name) const {
  return converter.getString(name);
}

//===----------------------------------------------------------------------===//
// Axes and extents
//===----------------------------------------------------------------------===//

size_t OpShapes::getAxis(Extent axis, size_t rank) {
  if (!axis.isKnown())
    fail(kRunTimeValue);
  if (axis < 0)
    axis = axis + rank;
  return require(axis > -1 && axis < rank) ? axis.get() : 0;
}

Extent &OpShapes::at(Dims &dims, Extent axis) {
  size_t position = getAxis(axis, dims.size());
  return dims.empty() ? nowhere : dims[position];
}

Dims OpShapes::removeAxes(const Dims &dims, ArrayRef<Extent> axes) {
  auto positions = llvm::map_to_vector(
      axes, [&](Extent axis) { return getAxis(axis, dims.size()); });
  Dims rest;
  for (auto [position, extent] : llvm::enumerate(dims))
    if (!llvm::is_contained(positions, position))
      rest.push_back(extent);
  return rest;
}

Extent OpShapes::merge(Extent a, Extent b) {
  require(!differ(a, b));
  return a.orElse(b);
}

Dims OpShapes::broadcast(ArrayRef<Extent> a, ArrayRef<Extent> b) {
  if (a.size() < b.size())
    std::swap(a, b);
  Dims dims(a);
  for (auto [extent, other] : llvm::zip(llvm::reverse(dims), llvm::reverse(b)))
    if (!(other == 1))
      extent = extent == 1 ? other : merge(extent, other);
  return dims;
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

Type OpShapes::withShape(Type type, const Dims &dims) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor ||
      !require(dims.size() <= kMaxSmallElements &&
               llvm::none_of(dims, [](Extent extent) { return extent < 0; })))
    return nullptr;
  // Before Paddle 2.5 there was no rank 0, and a scalar had the shape [1].
  if (dims.empty() && !isPir() && tensor.hasRank() &&
      tensor.getShape() == ArrayRef<int64_t>{1})
    return tensor;
  return tensor.clone(
      llvm::map_to_vector(dims, [](Extent extent) { return extent.get(); }));
}

size_t OpShapes::countResults(Slot slot) const {
  return getItemTypes(converter.findResults(slot)).size();
}

Dims OpShapes::setResults(Slot slot, ArrayRef<Dims> shapes) {
  Values results = converter.findResults(slot);
  SmallVector<Type> items = getItemTypes(results);
  if (!items.empty() && require(items.size() == shapes.size())) {
    for (auto [type, dims] : llvm::zip_equal(items, shapes))
      type = withShape(type, dims);
    if (results.size() == 1 && isa<TupleType>(results.front().getType()) &&
        require(!llvm::is_contained(items, nullptr)))
      items = {TupleType::get(converter.getContext(), items)};
    for (auto [result, type] : llvm::zip(results, items))
      types[cast<OpResult>(result).getResultNumber()] = type;
  }
  return shapes.empty() ? Dims() : shapes.front();
}
