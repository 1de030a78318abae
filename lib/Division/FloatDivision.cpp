//===- FloatDivision.cpp - Floats, in each rounding (D8) ------------------===//
//
// Python defines `divmod` of floats through `fmod`, and NumPy follows it.
// Vectors first try a shorter way, which gives the same bits for ordinary
// values. That includes NaN operands, which often mark missing data, and which
// give NaNs either way. Below, p is the number of bits in the significand of
// the float type.
//
//===----------------------------------------------------------------------===//

#include "Instructions.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "subfloor/Exec/BFloat16.h"

#include <cmath>

using namespace mlir;
using namespace subfloor;

static Expr copySign(Expr size, Expr sign) {
  return size.apply<math::CopySignOp>(sign);
}

/// `a - q * b`, rounded once.
static Expr getResidual(Expr a, Expr q, Expr b) {
  return (-q).apply<math::FmaOp>(b, a);
}

/// 2^(p + `offset`).
static double getPrecisionLimit(Expr x, int offset) {
  return std::ldexp(1, static_cast<int>(getPrecision(x)) + offset);
}

static int getMaxExponent(Expr x) {
  return APFloat::semanticsMaxExponent(
      cast<FloatType>(x.getElementType()).getFloatSemantics());
}

/// Python's definition, for all values. Without `needsRemainder` the remainder
/// is right only while the quotient is below 2^(p+2).
static QuotientAndRemainder divideExactly(Expr a, Expr b, bool needsRemainder,
                                          const Site &site) {
  Expr rounded = a / b;
  Expr dividend = abs(a), divisor = abs(b), ratio = abs(rounded);
  Expr rest = needsRemainder
                  ? getLongRemainder(dividend, divisor)
                  : getShortRemainder(dividend, divisor, ratio, site);
  Expr truncated = copySign(rest, a);

  Expr quotient = (a - truncated) / b;
  Expr mustStepDown = copySign(rest, rounded) < 0;
  quotient = mustStepDown.select(quotient - 1, quotient);
  Expr whole = floor(quotient, site);
  whole = copySign((quotient - whole > 0.5).select(whole + 1, whole), rounded);

  // From 2^(p+2) on, the remainder is under a quarter of the last place of `a`,
  // so each step above would round it away. An infinite `a` must stay a NaN.
  Expr isHuge = (ratio >= getPrecisionLimit(a, 2)) & (dividend < INFINITY);
  return {((b == 0) | isHuge).select(rounded, whole),
          copySign(mustStepDown.select(truncated + b, truncated), b)};
}

/// Whether `size` is below `limit`, or either is a NaN.
static Expr isBelowOrNaN(Expr size, Expr limit) { return (size >= limit) ^ 1; }

/// `limit`, but minus infinity for an infinite divisor. A finite one takes at
/// most 4 off it.
static Expr unlessInfinite(Expr divisor, double limit) {
  return abs(divisor).apply<math::FmaOp>(
      -std::ldexp(1, 1 - getMaxExponent(divisor)), limit);
}

/// `fast` if `isRight` in all lanes, else the exact results.
static QuotientAndRemainder keepIfAll(Expr isRight, QuotientAndRemainder fast,
                                      Expr a, Expr b, bool needsRemainder,
                                      const Site &site) {
  return choose(
      isRight.reduce(vector::CombiningKind::AND), needsRemainder,
      [&] { return fast; },
      [&] { return divideExactly(a, b, needsRemainder, site); });
}

/// For a GPU: `fast`, but exact in the lanes where `size` reaches `limit`. To
/// do all lanes at once would take registers, and so threads, from each block.
static QuotientAndRemainder settleLanes(Expr size, double limit,
                                        QuotientAndRemainder fast, Expr a,
                                        Expr b, bool needsRemainder,
                                        const Site &site) {
  auto settle = [&]() -> QuotientAndRemainder {
    SmallVector<QuotientAndRemainder> lanes;
    for (int64_t i = 0; i < a.getLanes(); ++i)
      lanes.push_back(choose(
          size[i] < limit, needsRemainder,
          [&]() -> QuotientAndRemainder {
            return {fast.quotient[i], fast.remainder[i]};
          },
          [&] { return divideExactly(a[i], b[i], needsRemainder, site); }));
    return {a.mapLanes([&](int64_t i) { return lanes[i].quotient; }),
            a.mapLanes([&](int64_t i) { return lanes[i].remainder; })};
  };
  return choose(
      size.reduce(vector::CombiningKind::ADD) < limit, needsRemainder,
      [&] { return fast; }, settle);
}

/// For quotients below 2^(p-3). The two roundings in Python's definition then
/// come to less than 1/4, so it gives the true floor. An estimate with a
/// relative error of at most 3 * 2^-p is within 3/8 of the quotient. So
/// `guess`, the integer nearest to it, is the floor or one more, and an FMA has
/// the exact sign of the remainder, which tells them apart.
static QuotientAndRemainder correctGuess(Expr guess, Expr a, Expr b) {
  Expr residual = getResidual(a, guess, b);
  Expr signOfDivisor = b.getBits() & a.like(-0.0).getBits();
  Expr isTooHigh =
      (residual.getBits() ^ signOfDivisor).asFloat(a.getElementType()) < 0;
  Expr quotient = guess - isTooHigh.select(a.like(1), 0);
  // Python's remainder is the true one, rounded once, with the sign of `b`.
  return {quotient, copySign(getResidual(a, quotient, b), b)};
}

/// Corrects a guess in each lane of a vector, and falls back where that is not
/// enough: for a huge quotient, or a divisor that has no usable reciprocal.
static QuotientAndRemainder
divideByEstimate(Expr a, Expr divisor, bool needsRemainder, const Site &site) {
  const DivisionTarget &target = site.target;
  double limit = getPrecisionLimit(a, -3);
  Expr b = a.like(divisor);
  auto round = [](Expr x) { return x.apply<math::RoundEvenOp>(); };
  auto keepIf = [&](Expr isRight, Expr guess) {
    return keepIfAll(isRight, correctGuess(guess, a, b), a, b, needsRemainder,
                     site);
  };
  if (!site.isPrepared && !target.isGPU() &&
      (target.hasFastDivider || !target.hasAVX512())) {
    Expr guess = round(a / b);
    return keepIf(isBelowOrNaN(abs(guess), unlessInfinite(b, limit)), guess);
  }

  Expr reciprocal = getReciprocal(divisor, getPrecision(b) - 1, site);
  if (target.isGPU()) {
    // A divisor so large that its reciprocal may be flushed reaches the limit
    // too.
    Expr guess = round(a * reciprocal);
    Expr size = abs(b).apply<math::FmaOp>(
        std::ldexp(limit, 2 - getMaxExponent(b)), abs(guess));
    return settleLanes(size, limit, correctGuess(guess, a, b), a, b,
                       needsRemainder, site);
  }
  if (site.isPrepared) {
    // With a finite reciprocal, a guess is a NaN only if the dividend is.
    Expr isUsable = (abs(reciprocal) < INFINITY) & (reciprocal != 0);
    Expr guess = round(a * isUsable.select(reciprocal, 1));
    return keepIf(
        isBelowOrNaN(abs(guess), isUsable.select(divisor.like(limit), 0)),
        guess);
  }
  // A refined reciprocal that is not usable is a NaN or infinite.
  Expr guess = round(a * reciprocal);
  Expr hasNaN =
      a.make<arith::CmpFOp>(arith::CmpFPredicate::UNO, Value(a), Value(b));
  return keepIf((abs(guess) < limit) | hasNaN, guess);
}

/// The quotient of float32 vectors that hold values of the 16-bit `type`. It is
/// right once it is rounded to that type. A quotient that is not whole lies at
/// least 2^-11 from an integer, or 2^-8 for bfloat16, so rounding it to float32
/// cannot reach one while it is below 2^13, or 2^16. Above that, a difference
/// of 1 is lost in the rounding to 16 bits: up to 2^14 for float16, and always
/// for bfloat16, which fails only where the quotient underflows.
static QuotientAndRemainder divideNarrow(Expr a, Expr b, Type type,
                                         const Site &site) {
  // Only zero and infinity equal their doubles. Those quotients cover underflow
  // and both infinite operands.
  Expr quotient = a / b;
  Expr isRight = type.isF16()
                     ? isBelowOrNaN(abs(quotient), unlessInfinite(b, 0x1p14))
                     : (quotient + quotient != quotient) | (a == 0);
  Expr whole = floor(quotient, site);
  return keepIfAll(isRight, {whole, whole}, a, b, /*needsRemainder=*/false,
                   site);
}

/// The operands are float32 or float64, and hold values of `type`.
static QuotientAndRemainder floorDivide(Expr a, Expr b, Type type,
                                        bool needsRemainder, const Site &site) {
  const DivisionTarget &target = site.target;
  if (site.isVector() && target.hasFMA) {
    // Only a GPU, and AVX-512 with one divisor, are quicker by a reciprocal.
    bool multiplies = target.isGPU() || (target.hasAVX512() && !b.isVector());
    if (type != a.getElementType() && !needsRemainder && !multiplies)
      return divideNarrow(a, a.like(b), type, site);
    return divideByEstimate(a, b, needsRemainder, site);
  }
  b = a.like(b);
  if (!needsRemainder || !site.isVector())
    return divideExactly(a, b, needsRemainder, site);
  return keepIfAll(isBelowOrNaN(abs(a / b), a.like(getPrecisionLimit(a, 2))),
                   divideExactly(a, b, /*needsRemainder=*/false, site), a, b,
                   needsRemainder, site);
}

/// Each rounding is a floored division with other signs.
static QuotientAndRemainder
divideAndRound(Expr a, Expr b, Type type, Division division, const Site &site) {
  auto divide = [&](Expr x, Expr y) {
    return floorDivide(x, y, type, division.needsRemainder, site);
  };
  switch (division.rounding) {
  case Rounding::Floor:
    return divide(a, b);
  case Rounding::Trunc: {
    Expr dividend = abs(a);
    auto [quotient, remainder] = divide(dividend, abs(b));
    Expr sign = (a.getBits() ^ b.getBits()).asFloat(a.getElementType());
    return {copySign(quotient, sign), copySign(remainder, a)};
  }
  case Rounding::Ceil: {
    auto [quotient, remainder] = divide(-a, b);
    return {-quotient, -remainder};
  }
  }
  llvm_unreachable("unknown rounding");
}

QuotientAndRemainder subfloor::divideFloats(Expr a, Expr b, Division division,
                                            const Site &site) {
  // The 16-bit floats compute in float32, and round once.
  Type type = a.getElementType();
  bool inPairs = type.isBF16() && site.isVector() && !site.target.isGPU();
  auto widen = [&](Expr x) {
    if (!type.isBF16())
      return x.toFloat(getFloatType(x.getBuilder(), x.getWidth()));
    return inPairs && x.isVector() ? widenBFloat16Pairs(x) : widenBFloat16(x);
  };
  auto narrow = [&](Expr x) {
    if (!type.isBF16())
      return x.toFloat(type);
    return inPairs ? narrowBFloat16Pairs(x) : roundToBFloat16(x);
  };
  Expr dividend = widen(a);
  auto [quotient, remainder] =
      divideAndRound(dividend, widen(b), type, division, site);
  return {narrow(quotient), narrow(remainder)};
}
