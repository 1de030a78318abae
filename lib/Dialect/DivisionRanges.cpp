//===- DivisionRanges.cpp - Bounds on a division --------------------------===//

#include "subfloor/Dialect/DivisionRanges.h"

using namespace mlir;
using namespace subfloor;
using llvm::APIntOps::smax;
using llvm::APIntOps::smin;

namespace {

/// Bounds in a signed type that is wide enough for no result to wrap.
struct Interval {
  APInt min, max;

  void include(const APInt &value) {
    min = smin(min, value);
    max = smax(max, value);
  }
};

} // namespace

static Interval widen(const ConstantIntRanges &range, bool isSigned) {
  unsigned width = range.umin().getBitWidth() + 2;
  if (isSigned)
    return {range.smin().sext(width), range.smax().sext(width)};
  return {range.umin().zext(width), range.umax().zext(width)};
}

/// Values that wrap may still be in one piece when they are read with the other
/// signedness, as the remainders of an unsigned ceiling are.
static ConstantIntRanges narrow(const Interval &interval) {
  const auto &[min, max] = interval;
  unsigned width = min.getBitWidth() - 2;
  bool isSigned = min.isNegative();
  if (isSigned ? !min.isSignedIntN(width) || !max.isSignedIntN(width)
               : !max.isIntN(width))
    return ConstantIntRanges::maxRange(width);
  return ConstantIntRanges::range(min.trunc(width), max.trunc(width), isSigned);
}

static APInt::Rounding toLLVM(Rounding rounding) {
  switch (rounding) {
  case Rounding::Floor:
    return APInt::Rounding::DOWN;
  case Rounding::Trunc:
    return APInt::Rounding::TOWARD_ZERO;
  case Rounding::Ceil:
    return APInt::Rounding::UP;
  }
  llvm_unreachable("unknown rounding");
}

/// For divisors of one sign the quotient is monotonic in each operand. So its
/// extremes are at the ends of the intervals, or at a divisor of 1 or -1.
static Interval boundQuotient(const Interval &a, const Interval &b,
                              Rounding rounding) {
  std::optional<Interval> bounds;
  APInt zero = APInt::getZero(a.min.getBitWidth());
  for (const APInt &divisor : {b.min, b.max, zero - 1, zero, zero + 1}) {
    if (divisor.slt(b.min) || divisor.sgt(b.max))
      continue;
    for (const APInt &dividend : {a.min, a.max}) {
      APInt quotient = divisor.isZero()
                           ? zero
                           : llvm::APIntOps::RoundingSDiv(dividend, divisor,
                                                          toLLVM(rounding));
      bounds = bounds.value_or(Interval{quotient, quotient});
      bounds->include(quotient);
    }
  }
  return *bounds;
}

/// A remainder is smaller than the divisor, and the rounding decides its sign.
static Interval boundRemainder(const Interval &a, const Interval &b,
                               const Interval &quotient, Rounding rounding) {
  // With one quotient q the remainder is a - q * b, which is monotonic in each.
  if (quotient.min == quotient.max &&
      (b.min.isStrictlyPositive() || b.max.isNegative())) {
    APInt first = quotient.min * b.min, last = quotient.min * b.max;
    return {a.min - smax(first, last), a.max - smin(first, last)};
  }
  APInt zero = APInt::getZero(a.min.getBitWidth());
  Interval floored{smin(b.min + 1, zero), smax(b.max - 1, zero)};
  if (rounding == Rounding::Floor && quotient.min.isNegative())
    return floored;
  if (rounding == Rounding::Ceil && quotient.max.isStrictlyPositive())
    return {-floored.max, -floored.min};
  // A quotient that is rounded toward zero leaves no more than the dividend.
  APInt size = smax(floored.max, -floored.min);
  return {smax(smin(a.min, zero), -size), smin(smax(a.max, zero), size)};
}

std::array<ConstantIntRanges, 2>
subfloor::inferDivisionRanges(const ConstantIntRanges &lhs,
                              const ConstantIntRanges &rhs, bool isSigned,
                              Rounding rounding) {
  Interval a = widen(lhs, isSigned), b = widen(rhs, isSigned);
  Interval quotient = boundQuotient(a, b, rounding);
  return {narrow(quotient), narrow(boundRemainder(a, b, quotient, rounding))};
}
