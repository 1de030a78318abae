//===- DivisionKernel.cpp - The kernels of the six divisions --------------===//

#include "DivisionKernel.h"

#include "Elementwise.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace subfloor;
using namespace subfloor::python;
using llvm::formatv;

const Division &python::getDivision(std::string_view name) {
  for (const Division &division : kDivisions)
    if (division.name == name)
      return division;
  throw nb::value_error("there is no such division");
}

Kernel &DivisionForm::getKernel() const {
  // The pages of this table that no call touches take no memory.
  static Kernel kernels[std::size(kDivisions)][kNumDTypes][kNumDTypes][3][16];
  return kernels[division - kDivisions][lhs][rhs][static_cast<int>(times)]
                [isScalarDivisor | isZeroAllowed << 1 | isCuda << 2 |
                 isWatched << 3];
}

/// The `arith` op for a promotion of NumPy's, which never narrows.
static const char *getPromotionOp(SubfloorDType from, SubfloorDType to) {
  DTypeKind kind = getInfo(from).kind;
  if (kind == DTypeKind::Float)
    return "extf";
  if (getInfo(to).kind == DTypeKind::Float)
    return kind == DTypeKind::Signed ? "sitofp" : "uitofp";
  return kind == DTypeKind::Signed ? "extsi" : "extui";
}

namespace {
/// Writes the ops of a kernel. Values are their names in the text.
class BodyWriter {
public:
  using Value = std::string;
  struct Results {
    Value quotient, remainder;
  };

  explicit BodyWriter(const DivisionForm &form)
      : form(form), info(getInfo(form.result)), type(info.spelling) {}

  /// Divides `%a` by `%b`.
  Results write();

  std::string text;

private:
  template <typename... Arguments>
  Value add(const char *format, const Arguments &...arguments) {
    Value value = "%v" + std::to_string(numValues++);
    text += value + " = " + formatv(format, arguments...).str() + "\n";
    return value;
  }
  template <typename Number>
  Value addConstant(Number number) {
    return add("arith.constant {0} : {1}", number, type);
  }
  Value addSelect(const Value &condition, const Value &a, const Value &b) {
    return add("arith.select {0}, {1}, {2} : {3}", condition, a, b, type);
  }
  Value addEquals(const Value &value, int64_t number) {
    return add("arith.cmpi eq, {0}, {1} : {2}", value, addConstant(number),
               type);
  }
  Value addOr(const Value &a, const Value &b) {
    return add("arith.ori {0}, {1} : i1", a, b);
  }
  Value addAnd(const Value &a, const Value &b) {
    return add("arith.andi {0}, {1} : i1", a, b);
  }
  /// Yields `value`, and fails where `isRisky`.
  Value addWatch(const Value &value, const Value &isRisky) {
    Value isSafe =
        add("arith.xori {0}, {1} : i1", isRisky, add("arith.constant true"));
    return add("subfloor_exec.require {0}, {1}, value_does_not_fit, \"NumPy "
               "may warn\" : {2}, i1",
               value, isSafe, type);
  }

  Value promote(const Value &value, SubfloorDType dtype);
  Results divide(const Value &a, Value b, llvm::StringRef rounding);
  Results divideTimes(const Value &a, const Value &b);
  Results divideWatchedIntegers(const Value &a, const Value &b);
  Results divideWatchedFloats(const Value &a, const Value &b);
  Value mayFloatsRaise(Value a, Value b);

  const DivisionForm &form;
  const DTypeInfo &info;
  const char *type;
  unsigned numValues = 0;
};
} // namespace

BodyWriter::Value BodyWriter::promote(const Value &value, SubfloorDType dtype) {
  if (dtype == form.result)
    return value;
  return add("arith.{0} {1} : {2} to {3}", getPromotionOp(dtype, form.result),
             value, getInfo(dtype).spelling, type);
}

BodyWriter::Results BodyWriter::divide(const Value &a, Value b,
                                       llvm::StringRef rounding) {
  if (info.isInteger() && !form.isZeroAllowed) {
    // NaT is missing data, so dividing it by zero is no error.
    Value condition = b;
    if (form.times != Times::None)
      condition = addSelect(addEquals(a, INT64_MIN), a, b);
    b = add("subfloor_exec.require {0}, {1}, division_by_zero, \"an integer "
            "divisor is 0; pass on_zero=\\\"zero\\\" to get {3} instead\" : "
            "{2}, {2}",
            b, condition, type,
            form.times == Times::None ? "0" : "NumPy's 0 or NaT");
  }
  text += formatv("%q, %r = subfloor_exec.divmod {0} {1} {2}, {3} {4} : {5}\n",
                  rounding, info.kind == DTypeKind::Unsigned ? "unsigned" : "",
                  a, b, form.isZeroAllowed ? "on_zero(zero)" : "", type);
  return {"%q", "%r"};
}

/// As in NumPy, NaT or a zero divisor makes a time NaT, and a count 0.
BodyWriter::Results BodyWriter::divideTimes(const Value &a, const Value &b) {
  Value isNaT = addEquals(a, INT64_MIN);
  if (form.times == Times::Both)
    isNaT = addOr(isNaT, addEquals(b, INT64_MIN));
  // NumPy truncates a time that is divided by a number, even in `//`.
  llvm::StringRef rounding = form.division->rounding;
  if (form.times == Times::Dividend && rounding == "floor")
    rounding = "trunc";
  auto [quotient, remainder] =
      divide(form.isWatched ? addWatch(a, isNaT) : a, b, rounding);
  Value isMissing = form.isZeroAllowed ? addOr(isNaT, addEquals(b, 0)) : isNaT;
  Value nat = addConstant(INT64_MIN);
  return {addSelect(isMissing, form.times == Times::Both ? addConstant(0) : nat,
                    quotient),
          addSelect(isMissing, nat, remainder)};
}

BodyWriter::Results BodyWriter::divideWatchedIntegers(const Value &a,
                                                      const Value &b) {
  Value overflows =
      addAnd(addEquals(a, llvm::minIntN(info.getBitWidth())), addEquals(b, -1));
  return divide(addWatch(a, overflows), b, form.division->rounding);
}

/// No step of NumPy's raises a flag while `a / b` is 0 or far from the ends of
/// the exponent's range. That excludes a zero divisor and an infinite dividend.
BodyWriter::Value BodyWriter::mayFloatsRaise(Value a, Value b) {
  bool isHalf = form.result == SUBFLOOR_FLOAT16;
  const char *wide = isHalf ? "f32" : type;
  auto getMagnitude = [&](const Value &value) {
    return add("math.absf {0} : {1}",
               isHalf ? add("arith.extf {0} : f16 to f32", value) : value,
               wide);
  };
  auto dwarfs = [&](const Value &x, const Value &y, const char *factor) {
    Value bound = add("arith.mulf {0}, {1} : {2}", y,
                      add("arith.constant {0} : {1}", factor, wide), wide);
    return add("arith.cmpf uge, {0}, {1} : {2}", x, bound, wide);
  };
  a = getMagnitude(a);
  b = getMagnitude(b);
  const char *limit = info.bytes == 8 ? "1.0e300" : "1.0e36";
  // float16 computes in float32, and overflows as the quotient is narrowed.
  Value isLarge =
      dwarfs(a, b, isHalf && form.division->hasQuotient ? "65000.0" : limit);
  Value isNonZero = add("arith.cmpf une, {0}, {1} : {2}", a,
                        add("arith.constant 0.0 : {0}", wide), wide);
  return addOr(isLarge, addAnd(isNonZero, dwarfs(b, a, limit)));
}

/// NaN often marks missing data, so the kernel takes it. One quiet NaN raises
/// no flag, and NumPy passes it on with its sign and payload.
BodyWriter::Results BodyWriter::divideWatchedFloats(const Value &a,
                                                    const Value &b) {
  unsigned width = info.getBitWidth();
  auto getBits = [&](const Value &value) {
    return add("arith.bitcast {0} : {1} to i{2}", value, type, width);
  };
  auto isQuietNaN = [&](const Value &value) {
    // The exponent and the first bit of the fraction are all ones.
    unsigned length = width == 16 ? 6 : width == 32 ? 9 : 12;
    Value mask = add("arith.constant {0} : i{1}",
                     llvm::maxUIntN(length) << (width - 1 - length), width);
    return add("arith.cmpi eq, {0}, {1} : i{2}",
               add("arith.andi {0}, {1} : i{2}", getBits(value), mask, width),
               mask, width);
  };
  Value isNaNA = isQuietNaN(a), isNaNB = isQuietNaN(b);
  Value one = addConstant("1.0");
  Value x = addSelect(isNaNA, one, a), y = addSelect(isNaNB, one, b);
  // Which of two NaNs is passed on depends on how NumPy was compiled.
  Value areRivals =
      addAnd(addAnd(isNaNA, isNaNB), add("arith.cmpi ne, {0}, {1} : i{2}",
                                         getBits(a), getBits(b), width));
  // The lanes that fail divide ones, since special values take much longer.
  Value isRisky = addOr(areRivals, mayFloatsRaise(x, y));
  auto [quotient, remainder] =
      divide(addWatch(addSelect(isRisky, one, x), isRisky),
             addSelect(isRisky, one, y), form.division->rounding);
  auto passNaN = [&](const Value &result) {
    return addSelect(isNaNA, a, addSelect(isNaNB, b, result));
  };
  return {passNaN(quotient), passNaN(remainder)};
}

BodyWriter::Results BodyWriter::write() {
  Value a = promote("%a", form.lhs), b = promote("%b", form.rhs);
  if (form.times != Times::None)
    return divideTimes(a, b);
  if (!form.isWatched)
    return divide(a, b, form.division->rounding);
  return info.isInteger() ? divideWatchedIntegers(a, b)
                          : divideWatchedFloats(a, b);
}

/// The caller never sees this text, so its errors have no location.
std::string DivisionForm::getSource() const {
  const DTypeInfo &info = getInfo(result);
  BodyWriter body(*this);
  BodyWriter::Results results = body.write();
  auto listResults = [&](const std::string &quotient,
                         const std::string &remainder) {
    if (division->getNumResults() == 2)
      return quotient + ", " + remainder;
    return division->hasQuotient ? quotient : remainder;
  };
  std::string types = listResults(info.spelling, info.spelling);
  std::string kernel =
      formatv("subfloor_exec.kernel @kernel : ({0}, {1}) -> ({2}) reads "
              "[broadcast, {3}] {4} {{\n"
              "^body(%a: {0}, %b: {1}):\n{5}subfloor_exec.yield {6} : {2}\n}\n",
              getInfo(lhs).spelling, getInfo(rhs).spelling, types,
              isScalarDivisor ? "scalar" : "divisor", isCuda ? "on_device" : "",
              body.text, listResults(results.quotient, results.remainder));
  std::string port = spellPort(result, isCuda);
  return formatv("{0}subfloor_exec.entry @divide \"divide\" = @kernel {1} "
                 "arguments [{2}, {3}] results [{4}] loc(unknown)\n",
                 kernel, isCuda ? "uses_device" : "", spellPort(lhs, isCuda),
                 spellPort(rhs, isCuda), listResults(port, port));
}
