//===- FloatRemainder.cpp - An exact fmod without a loop ------------------===//
//
// libm's `fmod` is a loop over bits, and LLVM's `frem` for GPUs is not exact.
// Below, p is the number of bits in the significand of the float type.
//
//===----------------------------------------------------------------------===//

#include "Instructions.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace subfloor;

namespace {

/// A float without a sign, as an integer times a power of two.
struct Parts {
  explicit Parts(Expr x)
      : fractionBits(getPrecision(x) - 1),
        exponent((x.getBits() >> fractionBits).apply<arith::MaxSIOp>(1)),
        significand(x.getBits() - ((exponent - 1) << fractionBits)) {}

  /// The float with this exponent and another significand, which may be
  /// smaller.
  Expr withSignificand(Expr other) const {
    Type type = getFloatType(other.getBuilder(), other.getWidth());
    Expr fraction = other.toFloat(type, /*isSigned=*/true) *
                    std::ldexp(1, -static_cast<int>(fractionBits));
    return fraction * (exponent << fractionBits).asFloat(type);
  }

  unsigned fractionBits;
  /// The exponent is biased, and 1 for a subnormal float.
  Expr exponent, significand;
};

} // namespace

/// Brings `rest` to the remainder, from at most two divisors below it or one
/// above. This serves floats and integers, and each step is exact.
static Expr normalize(Expr rest, Expr divisor) {
  auto isNegative = [](Expr x) { return (x.isFloat() ? x.getBits() : x) < 0; };
  rest = isNegative(rest).select(rest + divisor, rest);
  rest = isNegative(rest).select(rest + divisor, rest);
  Expr less = rest - divisor;
  return isNegative(less).select(rest, less);
}

/// The integer methods take any bits for a number. This corrects the operands
/// that are none, and the dividends that need no division.
static Expr handleSpecialValues(Expr rest, Expr dividend, Expr divisor) {
  Expr isDefined = (dividend < INFINITY) & (divisor > 0);
  return (dividend < divisor).select(dividend, isDefined.select(rest, NAN));
}

Expr subfloor::getShortRemainder(Expr dividend, Expr divisor, Expr ratio,
                                 const Site &site) {
  // Below 2^(p+2) the rounded ratio is within 2 of the quotient, so its floor
  // is at most 2 too large or 1 too small. What it leaves of the dividend is
  // then small enough to be exact.
  if (site.target.hasFMA) {
    Expr rest = (-floor(ratio, site)).apply<math::FmaOp>(divisor, dividend);
    // An infinite divisor makes that a NaN, though the dividend is the answer.
    return (dividend < divisor).select(dividend, normalize(rest, divisor));
  }
  // The same on the significands. The products wrap, but their difference fits.
  unsigned width = dividend.getWidth();
  Parts a(dividend), b(divisor);
  double limit = std::ldexp(1, static_cast<int>(getPrecision(ratio)) + 2);
  Expr quotient = (ratio < limit).select(ratio, 0).toInteger(width);
  Expr shift = (a.exponent - b.exponent) & (width - 1);
  Expr rest = (a.significand << shift) - quotient * b.significand;
  return handleSpecialValues(b.withSignificand(normalize(rest, b.significand)),
                             dividend, divisor);
}

/// The remainder is that of x * 2^k by m, where x and m are the significands
/// and k is the distance between the exponents. This raises 2 to the power of k
/// by repeated squaring, modulo m, so a few steps serve any k.
Expr subfloor::getLongRemainder(Expr dividend, Expr divisor) {
  unsigned width = dividend.getWidth();
  Type type = dividend.getElementType();
  auto toFloat = [&](Expr x) { return x.toFloat(type, /*isSigned=*/true); };
  Parts a(dividend), b(divisor);
  Expr modulus = b.significand.apply<arith::MaxSIOp>(1);
  Expr reciprocal = divisor.like(1) / toFloat(modulus);

  // Takes off the nearest multiple, which leaves at most 0.51 m in size.
  auto reduce = [&](Expr x) {
    Expr rounded = toFloat(x) * reciprocal + getRounder(width);
    return x -
           (rounded.getBits() - getBits(getRounder(width), width)) * modulus;
  };
  // The quotient is below 2^p and has three roundings, so it is off by at most
  // 4. The products wrap, but their difference of at most 4 m fits.
  auto multiply = [&](Expr x, Expr y) {
    Expr quotient = (toFloat(x) * toFloat(y) * reciprocal).toInteger(width);
    return reduce(x * y - quotient * modulus);
  };

  // The top bits of k are few enough for a plain shift.
  Expr distance = (a.exponent - b.exponent).apply<arith::MaxSIOp>(0);
  unsigned exponentBits = width - getPrecision(dividend);
  unsigned bit = exponentBits - llvm::Log2_32(width) + 1;
  Expr power = reduce(distance.like(1) << (distance >> bit));
  while (bit-- > 0)
    power = multiply(power, power << ((distance >> bit) & 1));
  Expr rest = multiply(power, a.significand);
  rest = rest + (rest.getSignMask() & modulus);
  return handleSpecialValues(b.withSignificand(rest), dividend, divisor);
}
