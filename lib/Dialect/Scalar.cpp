//===- Scalar.cpp - One value of any dtype --------------------------------===//

#include "subfloor/Dialect/Scalar.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "subfloor/Dialect/Checks.h"
#include "subfloor/Dialect/ConstantData.h"
#include "subfloor/Support/FloatEnvironment.h"
#include "llvm/Support/Regex.h"

#include <charconv>
#include <cmath>

using namespace mlir;
using namespace subfloor;
using llvm::APSInt;
using llvm::Expected;
using Complex = std::complex<double>;

/// Reading an integer takes quadratic time. Python has the same limit.
constexpr size_t kMaxTextLength = 4300;

static APFloat roundTo(APFloat value, const llvm::fltSemantics &semantics) {
  bool losesInfo;
  value.convert(semantics, APFloat::rmNearestTiesToEven, &losesInfo);
  return value;
}

static double toDouble(const APFloat &value) {
  return roundTo(value, APFloat::IEEEdouble()).convertToDouble();
}

// Widening in hardware would lose a subnormal under flush-to-zero (R5).
Scalar::Scalar(float value) : Scalar(toDouble(APFloat(value))) {}

Scalar::Scalar(std::complex<float> value)
    : Scalar(Complex(toDouble(APFloat(value.real())),
                     toDouble(APFloat(value.imag())))) {}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

static bool consumeSign(StringRef &text) {
  if (text.consume_front("-"))
    return true;
  text.consume_front("+");
  return false;
}

/// `text` is in lower case.
static std::optional<double> parseReal(StringRef text) {
  static const llvm::Regex decimal(
      "^([0-9]+\\.?[0-9]*|\\.[0-9]+)(e[-+]?[0-9]+)?$");
  double sign = consumeSign(text) ? -1 : 1;
  if (text == "inf" || text == "infinity")
    return sign * INFINITY;
  if (text == "nan")
    return std::copysign(NAN, sign);
  double magnitude;
  if (!decimal.match(text) || text.getAsDouble(magnitude))
    return std::nullopt;
  return sign * magnitude;
}

static std::optional<Complex> parseComplex(StringRef text) {
  if (text.consume_front("(") && !text.consume_back(")"))
    return std::nullopt;
  if (!text.consume_back("j"))
    return std::nullopt;
  // The parts meet at the last sign that does not belong to an exponent.
  size_t split = text.find_last_of("+-");
  if (split != StringRef::npos && split > 0 && text[split - 1] == 'e')
    split = text.find_last_of("+-", split);
  if (split == StringRef::npos)
    split = 0;
  std::optional<double> real = split ? parseReal(text.take_front(split)) : 0.0;
  std::optional<double> imag = parseReal(text.drop_front(split));
  if (!real || !imag)
    return std::nullopt;
  return Complex(*real, *imag);
}

Expected<Scalar> Scalar::parse(StringRef text) {
  DefaultFloatEnvironment environment;
  std::string lower = text.trim().lower();
  if (lower.size() > kMaxTextLength)
    return llvm::createStringError("a value may have at most " +
                                   Twine(kMaxTextLength) + " characters");
  if (lower == "true" || lower == "false")
    return Scalar(lower == "true");

  StringRef digits = lower;
  bool isNegative = consumeSign(digits);
  if (APInt magnitude; !digits.getAsInteger(10, magnitude)) {
    APSInt integer(magnitude.zext(magnitude.getBitWidth() + 1), false);
    return Scalar(isNegative ? -integer : integer);
  }
  if (std::optional<double> real = parseReal(lower))
    return Scalar(*real);
  if (std::optional<Complex> complex = parseComplex(lower))
    return Scalar(*complex);
  return llvm::createStringError(
      "\"" + text +
      "\" is not a number; write an integer, a decimal such as 1.5e3, inf, "
      "nan, true, false, or a complex number such as (1-2j)");
}

/// The shortest text that reads back as `value`.
static std::string formatReal(double value) {
  std::array<char, 32> buffer;
  return {buffer.begin(),
          std::to_chars(buffer.begin(), buffer.end(), value).ptr};
}

std::string Scalar::toString() const {
  DefaultFloatEnvironment environment;
  if (const auto *flag = getIf<bool>())
    return *flag ? "true" : "false";
  if (const auto *integer = getIf<APSInt>())
    return llvm::toString(*integer, 10, integer->isSigned());
  if (const auto *complex = getIf<Complex>())
    return "(" + formatReal(complex->real()) +
           (std::signbit(complex->imag()) ? "" : "+") +
           formatReal(complex->imag()) + "j)";
  std::string text = formatReal(*getIf<double>());
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

static Scalar fromInteger(APInt bits, Type type, Type unsignedType) {
  if (type.isSignlessInteger(1))
    return !bits.isZero();
  return APSInt(std::move(bits),
                type.isUnsignedInteger() || type == unsignedType);
}

static Scalar fromElement(const ConstantData &data, Type unsignedType) {
  Type type = data.type.getElementType();
  if (type.isIntOrIndex())
    return fromInteger(data.getBits(0), type, unsignedType);
  auto getPart = [&](Type partType, unsigned part) {
    return toDouble(APFloat(cast<FloatType>(partType).getFloatSemantics(),
                            data.getBits(0, part)));
  };
  if (auto complex = dyn_cast<ComplexType>(type))
    return Complex(getPart(complex.getElementType(), 0),
                   getPart(complex.getElementType(), 1));
  return getPart(type, 0);
}

static bool isFloatOfDType(Attribute attr) {
  auto real = dyn_cast<FloatAttr>(attr);
  return real && inferDType(real.getType());
}

Expected<Scalar> Scalar::fromAttribute(Attribute attr, Type unsignedType) {
  auto getReal = [](Attribute real) {
    return cast<FloatAttr>(real).getValueAsDouble();
  };
  if (auto text = dyn_cast<StringAttr>(attr))
    return parse(text.getValue());
  if (auto integer = dyn_cast<IntegerAttr>(attr);
      integer && integer.getValue().getBitWidth() > 0)
    return fromInteger(integer.getValue(), integer.getType(), unsignedType);
  if (isFloatOfDType(attr))
    return Scalar(getReal(attr));
  if (auto number = dyn_cast<complex::NumberAttr>(attr))
    return Scalar(
        Complex(toDouble(number.getReal()), toDouble(number.getImag())));
  // The form in which `complex.constant` holds its value.
  if (auto parts = dyn_cast<ArrayAttr>(attr);
      parts && parts.size() == 2 && llvm::all_of(parts, isFloatOfDType))
    return Scalar(Complex(getReal(parts[0]), getReal(parts[1])));
  if (std::optional<ConstantData> data = ConstantData::get(attr);
      data && data->type.getNumElements() == 1)
    return fromElement(*data, unsignedType);
  return llvm::createStringError(
      "expected a number of one of the fifteen dtypes, a string, or a constant "
      "tensor of one element");
}

Attribute Scalar::toAttribute(MLIRContext *context) const {
  DefaultFloatEnvironment environment;
  if (const auto *flag = getIf<bool>())
    return BoolAttr::get(context, *flag);
  if (const auto *integer = getIf<APSInt>()) {
    APInt wide = integer->extend(integer->getBitWidth() + 1);
    unsigned width = std::max(64U, wide.getSignificantBits());
    return IntegerAttr::get(context, APSInt(wide.sextOrTrunc(width), false));
  }
  if (const auto *real = getIf<double>(); real && std::isfinite(*real))
    return FloatAttr::get(Float64Type::get(context), *real);
  return StringAttr::get(context, toString());
}

//===----------------------------------------------------------------------===//
// Conversion
//===----------------------------------------------------------------------===//

/// Converts what is neither bool nor complex. Fails only towards integers.
static std::optional<Scalar> convertReal(const Scalar &real, DType dtype) {
  const DTypeInfo &info = getInfo(dtype);
  const auto *integer = real.getIf<APSInt>();
  if (info.isInteger()) {
    APSInt result(info.getBitWidth(), info.kind == DTypeKind::Unsigned);
    if (integer) {
      result = static_cast<APInt>(integer->extOrTrunc(info.getBitWidth()));
      if (!APSInt::isSameValue(result, *integer))
        return std::nullopt;
      return result;
    }
    bool isExact;
    if (APFloat(*real.getIf<double>())
            .convertToInteger(result, APFloat::rmTowardZero, &isExact) ==
        APFloat::opInvalidOp)
      return std::nullopt;
    return result;
  }

  APFloat result(getFloatSemantics(dtype));
  if (integer)
    result.convertFromAPInt(*integer, integer->isSigned(),
                            APFloat::rmNearestTiesToEven);
  else
    result = roundTo(APFloat(*real.getIf<double>()), result.getSemantics());
  return toDouble(result);
}

Expected<Scalar> Scalar::convertTo(DType dtype) const {
  DefaultFloatEnvironment environment;
  const DTypeInfo &info = getInfo(dtype);
  Scalar real = *this;
  double imag = 0;
  if (const auto *flag = getIf<bool>())
    real = static_cast<int>(*flag);
  if (const auto *complex = getIf<Complex>()) {
    real = complex->real();
    imag = complex->imag();
  }

  if (info.kind == DTypeKind::Bool) {
    const auto *integer = real.getIf<APSInt>();
    return Scalar(integer ? !integer->isZero()
                          : *real.getIf<double>() != 0 || imag != 0);
  }
  if (info.kind == DTypeKind::Complex)
    return Scalar(Complex(*convertReal(real, dtype)->getIf<double>(),
                          *convertReal(imag, dtype)->getIf<double>()));
  if (imag != 0)
    return makeError(SUBFLOOR_VALUE_DOES_NOT_FIT,
                     toString() + " has an imaginary part, which " + info.name +
                         " cannot hold");
  if (std::optional<Scalar> result = convertReal(real, dtype))
    return *result;
  return makeError(SUBFLOOR_VALUE_DOES_NOT_FIT,
                   toString() + " is outside the range of " + info.name);
}

Expected<DenseElementsAttr> Scalar::toSplat(ShapedType type,
                                            DType dtype) const {
  Expected<Scalar> element = convertTo(dtype);
  if (!element)
    return element.takeError();
  // A splat with no elements does not survive printing or bytecode.
  if (llvm::is_contained(type.getShape(), 0))
    return DenseElementsAttr::getFromRawBuffer(type, {});

  auto toElement = [&](double real) {
    return roundTo(APFloat(real), getFloatSemantics(dtype));
  };
  if (const auto *flag = element->getIf<bool>())
    return DenseElementsAttr::get(type, *flag);
  if (const auto *integer = element->getIf<APSInt>())
    return DenseElementsAttr::get(type, static_cast<const APInt &>(*integer));
  if (const auto *complex = element->getIf<Complex>())
    return DenseElementsAttr::get(
        type, std::complex<APFloat>(toElement(complex->real()),
                                    toElement(complex->imag())));
  return DenseElementsAttr::get(type, toElement(*element->getIf<double>()));
}
