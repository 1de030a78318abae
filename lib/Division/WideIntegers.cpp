//===- WideIntegers.cpp - Vectors of 64-bit integers on x86 ---------------===//

#include "AVX512.h"
#include "Instructions.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace subfloor;
using avx512::Round;

/// Integers of up to twice this size are exact in float64, with three bits left
/// for rounding errors.
constexpr int64_t kSmall = int64_t{1} << 49;

//===----------------------------------------------------------------------===//
// With AVX-512
//
// A float64 estimate of a quotient has four roundings, for a relative error
// below 2^-51. Subtracting its product with the divisor leaves an exact rest of
// less than 2^13 plus the divisor, and a second estimate divides that.
//===----------------------------------------------------------------------===//

static Expr invert(Expr b, bool isSigned) {
  Expr divisor = b.toFloat(b.getBuilder().getF64Type(), isSigned);
  return divisor.like(1) / divisor;
}

static Expr estimate(Expr x, Expr reciprocal, bool isSigned, Round round) {
  return avx512::toInteger(x.toFloat(x.getBuilder().getF64Type(), isSigned) *
                               reciprocal,
                           isSigned, round);
}

/// Each step rounds so that no estimate is too high, and no rest is negative.
/// The second estimate falls short by at most 1.
static QuotientAndRemainder divideFromBelow(Expr n, Expr d) {
  Expr divisor = avx512::toFloat(n.like(d), /*isSigned=*/false, Round::Up);
  Expr reciprocal = avx512::divide(divisor.like(1), divisor, Round::Down);
  auto estimate = [&](Expr x) {
    Expr real = avx512::toFloat(x, /*isSigned=*/false, Round::Down);
    return avx512::toInteger(avx512::multiply(real, reciprocal, Round::Down),
                             /*isSigned=*/false, Round::Down);
  };
  Expr first = estimate(n);
  Expr rest = n - first * d;
  Expr second = estimate(rest);
  rest = rest - second * d;
  Expr isShort = rest.isBelow(d) ^ 1;
  Expr guess = first + second;
  return {isShort.select(guess + 1, guess), isShort.select(rest - d, rest)};
}

static QuotientAndRemainder divideByAny(Expr a, Expr b, bool isSigned) {
  if (!isSigned)
    return divideFromBelow(a, b);
  Expr reciprocal = invert(b, isSigned);
  // Rounding toward zero keeps the rest from overflowing.
  Expr first = estimate(a, reciprocal, isSigned, Round::TowardZero);
  Expr rest = a - first * b;
  // Rounded to nearest, this is the floor or one more.
  Expr second = estimate(rest, reciprocal, isSigned, Round::ToNearest);
  return stepDownToFloor(first + second, rest - second * b, b);
}

/// Adding 0.5 / |b| keeps the floor of the second quotient, and puts it that
/// far from any integer. The rounding errors are less than that.
static QuotientAndRemainder divideBySmall(Expr a, Expr b, Expr reciprocal,
                                          bool isSigned) {
  Expr first = estimate(a, reciprocal, isSigned, Round::TowardZero);
  Expr rest = a - first * b;
  Expr quotient = rest.toFloat(reciprocal.getType(), /*isSigned=*/true)
                      .apply<math::FmaOp>(reciprocal, abs(reciprocal) * 0.5);
  Expr second = avx512::toInteger(quotient, /*isSigned=*/true, Round::Down);
  return {first + second, rest - second * b};
}

QuotientAndRemainder subfloor::divideWideIntegers(Expr a, Expr b,
                                                  Division division) {
  bool isSigned = division.isSigned;
  if (b.isVector())
    return divideByAny(a, b, isSigned);
  Expr reciprocal = invert(b, isSigned);
  if (APInt d; matchPattern(Value(b), m_ConstantInt(&d))) {
    if ((isSigned ? d.abs() : d).uge(kSmall))
      return divideByAny(a, b, isSigned);
    uint64_t largest = isSigned ? uint64_t{1} << 63 : UINT64_MAX;
    if (std::optional<ArrayRef<int64_t>> range = division.dividendRange)
      largest = std::max(llvm::AbsoluteValue(range->front()),
                         llvm::AbsoluteValue(range->back()));
    // One estimate is within 0.5 of a quotient that is below 2^50.
    if (d.abs().ule(largest >> 50))
      return divideBySmall(a, b, reciprocal, isSigned);
    Expr guess = estimate(a, reciprocal, isSigned, Round::ToNearest);
    return stepDownToFloor(guess, a - guess * b, b);
  }
  Expr isSmall = isSigned ? (b + kSmall).isBelow(b.like(2 * kSmall))
                          : b.isBelow(b.like(kSmall));
  return choose(
      isSmall, /*needsRemainder=*/true,
      [&] { return divideBySmall(a, b, reciprocal, isSigned); },
      [&] { return divideByAny(a, b, isSigned); });
}

//===----------------------------------------------------------------------===//
// Without AVX-512
//===----------------------------------------------------------------------===//

/// Both operands are exact floats here. The bound for `divideInWiderFloats`
/// holds for their quotient, and that for `divideBySmall` for the product.
static QuotientAndRemainder divideExactFloats(Expr a, Expr b,
                                              const Site &site) {
  double rounder = getRounder(64);
  int64_t rounderBits = getBits(rounder, 64);
  auto toFloat = [&](Expr x) {
    return (x + rounderBits).asFloat(x.getBuilder().getF64Type()) - rounder;
  };
  auto toInteger = [&](Expr x) {
    return (x + rounder).getBits() - rounderBits;
  };
  Expr x = toFloat(a), y = toFloat(b);
  Expr reciprocal = y.like(1) / y;
  Expr quotient = floor(
      site.isPrepared ? x.apply<math::FmaOp>(reciprocal, abs(reciprocal) * 0.5)
                      : x / y,
      site);
  return {toInteger(quotient), toInteger(quotient.apply<math::FmaOp>(-y, x))};
}

QuotientAndRemainder
subfloor::divideQuicklyIfSmall(Expr a, Expr b, bool isSigned, const Site &site,
                               function_ref<QuotientAndRemainder()> otherwise) {
  int64_t bias = isSigned ? kSmall : 0;
  auto fits = [](Expr biased) {
    return (biased & -(2 * kSmall)).reduce(vector::CombiningKind::OR) == 0;
  };
  Expr x = a + bias, y = b + bias;
  return choose(
      site.isPrepared ? fits(x) & fits(y) : fits(x | y),
      /*needsRemainder=*/true, [&] { return divideExactFloats(a, b, site); },
      otherwise);
}
