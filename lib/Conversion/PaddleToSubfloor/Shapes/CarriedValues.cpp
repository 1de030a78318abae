//===- CarriedValues.cpp - Constants through the ops that stay ------------===//
//
// A model may compute a size in floats, as in `ceil(height / 7)`, or choose a
// branch by comparing sizes. Those ops stay, but their values are noted, so
// that the shapes which depend on them are known.
//
//===----------------------------------------------------------------------===//

#include "ShapeFlow.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;

using Numbers = SmallVector<double>;
using Formula = double (*)(double, double);

/// Integers below this are exact in float32. So a result does not depend on the
/// dtype in which Paddle computes it, beyond its one rounding.
constexpr double kLimit = 1 << 24;

static bool isExactType(Type type) {
  return type.isF32() || type.isF64() || type.isSignlessInteger(1) ||
         type.isSignlessInteger(32) || type.isSignlessInteger(64);
}

/// Empty unless `tensor` is a constant of moderate numbers.
static Numbers getNumbers(const OpConverter &c, Value tensor) {
  DenseElementsAttr constant = tensor ? c.findConstant(tensor) : nullptr;
  if (!constant || !isSmall(constant.getType()) ||
      !isExactType(constant.getElementType()))
    return {};
  Numbers numbers;
  for (Attribute element : constant.getValues<Attribute>())
    if (!(std::abs(numbers.emplace_back(*asReal(element))) < kLimit))
      return {};
  return numbers;
}

/// An op of one operand ignores `y`.
static Formula findFormula(StringRef name) {
#define FORMULA(result)                                                        \
  [](double x, [[maybe_unused]] double y) -> double { return result; }
  return llvm::StringSwitch<Formula>(name)
      .Cases({"cast", "reshape", "reshape2", "squeeze", "squeeze2", "unsqueeze",
              "unsqueeze2"},
             FORMULA(x))
      .Case("floor", FORMULA(std::floor(x)))
      .Case("ceil", FORMULA(std::ceil(x)))
      .Case("sqrt", FORMULA(std::sqrt(x)))
      .Case("logical_not", FORMULA(!x))
      .Cases({"add", "elementwise_add"}, FORMULA(x + y))
      .Cases({"subtract", "elementwise_sub"}, FORMULA(x - y))
      .Cases({"multiply", "elementwise_mul"}, FORMULA(x * y))
      .Cases({"divide", "elementwise_div"}, FORMULA(y == 0 ? NAN : x / y))
      .Case("less_than", FORMULA(x < y))
      .Case("less_equal", FORMULA(x <= y))
      .Case("greater_than", FORMULA(x > y))
      .Case("greater_equal", FORMULA(x >= y))
      // Paddle takes floats for equal if they are this close.
      .Case("equal", FORMULA(std::abs(x - y) < 1e-8))
      .Case("not_equal", FORMULA(std::abs(x - y) >= 1e-8))
      .Case("logical_and", FORMULA(x && y))
      .Case("logical_or", FORMULA(x || y))
      .Default(nullptr);
#undef FORMULA
}

/// Only a product or a sum alone, since Paddle may or may not fuse the two.
static Numbers evaluateScale(const OpConverter &c, Numbers x) {
  auto get = [&](Slot slot, StringRef name) -> double {
    if (!c.findInput(slot))
      return asReal(c.findAttr(name)).value_or(NAN);
    Numbers numbers = getNumbers(c, c.findInput(slot));
    return numbers.size() == 1 ? numbers.front() : NAN;
  };
  double scale = get({"ScaleTensor", 1}, "scale");
  double bias = get({"BiasTensor", 2}, "bias");
  Type type = getElementTypeOrSelf(c.getMainResult());
  if (!isa<FloatType>(type) || (scale != 1 && bias != 0) ||
      !(std::abs(scale) < kLimit && std::abs(bias) < kLimit))
    return {};
  for (double &number : x)
    number = type.isF32() ? number * float(scale) + float(bias)
                          : number * scale + bias;
  return x;
}

static Numbers evaluate(const OpConverter &c) {
  StringRef name = c.op->getName().stripDialect();
  Formula formula = findFormula(name);
  if (!formula && name != "scale")
    return {};
  Value lhs = c.findInput({"X", 0}), rhs = c.findInput({"Y", 1});
  Numbers x = getNumbers(c, lhs);
  if (x.empty() || !formula)
    return evaluateScale(c, x);
  // In PIR, the second operand of an op that reshapes holds a shape or axes.
  if (!rhs || name == "reshape" || name.ends_with("squeeze"))
    rhs = lhs;
  Numbers y = getNumbers(c, rhs);
  if (y.empty() || getElementTypeOrSelf(lhs) != getElementTypeOrSelf(rhs) ||
      (lhs.getType() != rhs.getType() && x.size() != 1 && y.size() != 1))
    return {};
  Numbers results(std::max(x.size(), y.size()));
  for (auto [i, result] : llvm::enumerate(results))
    result = formula(x[i % x.size()], y[i % y.size()]);
  return results;
}

DenseElementsAttr paddle::evaluateCarriedOp(const OpConverter &c) {
  Value result = c.getMainResult();
  if (!result || !isSmall(result.getType()))
    return {};
  auto type = cast<RankedTensorType>(result.getType());
  Type element = type.getElementType();
  Numbers numbers = isExactType(element) ? evaluate(c) : Numbers();
  if (numbers.empty() || int64_t(numbers.size()) != type.getNumElements())
    return {};
  SmallVector<Attribute> elements;
  for (double number : numbers) {
    if (!(std::abs(number) < kLimit))
      return {};
    if (isa<FloatType>(element))
      elements.push_back(FloatAttr::get(element, number));
    else if (element.isInteger(1))
      elements.push_back(BoolAttr::get(c.getContext(), number != 0));
    else
      elements.push_back(IntegerAttr::get(element, int64_t(number)));
  }
  return DenseElementsAttr::get(type, elements);
}
