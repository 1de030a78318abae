//===- IntegersAsFloats.cpp - Integers, divided as floats -----------------===//
//
// No CPU divides vectors of integers, but all divide vectors of floats. Below,
// p is the number of bits in the significand of the float type.
//
//===----------------------------------------------------------------------===//

#include "AVX512.h"
#include "Instructions.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

using namespace mlir;
using namespace subfloor;

/// Divides in a float type whose significand has more bits than the integers.
/// A quotient that is not whole lies at least 1 / |b| from an integer, which is
/// more than the rounding error of |a / b| * 2^-p. So its floor is exact.
static Expr divideInWiderFloats(Expr a, Expr b, bool isSigned,
                                const Site &site) {
  Type type = getFloatType(a.getBuilder(), 2 * a.getWidth());
  Expr dividend = a.toFloat(type, isSigned);
  return floorToBits(dividend / b.toFloat(type, isSigned), site)
      .resize(a.getWidth());
}

//===----------------------------------------------------------------------===//
// Vectors, a word at a time
//===----------------------------------------------------------------------===//

namespace {

/// Where an element lies in a word, which is as wide as the float that it is
/// divided in. Elements are converted where they lie, because widening a vector
/// moves them across it, which costs more.
struct Field {
  unsigned width, shift;
  bool isSigned;

  int64_t getMask() const { return (int64_t{1} << width) - 1; }

  /// The element as a float, times a power of two that is the same for all. A
  /// signed element is at the top of the word.
  Expr getScaled(Expr words) const {
    unsigned top = words.getWidth() - width;
    auto topMask = static_cast<int64_t>(~uint64_t{0} << top);
    Expr scaled = isSigned       ? (words << (top - shift)) & topMask
                  : shift == top ? words >> top
                                 : words & (getMask() << shift);
    return scaled.toFloat(getFloatType(words.getBuilder(), words.getWidth()),
                          /*isSigned=*/true);
  }

  /// The element plus `offset`. A shuffle puts it in the significand of a power
  /// of two, which needs no conversion instruction.
  Expr getExact(Expr words, double offset = 0) const {
    unsigned wordWidth = words.getWidth();
    double power = getRounder(wordWidth) / 1.5;
    int64_t signBit = isSigned ? int64_t{1} << (width - 1) : 0;
    Expr elements = words.regroup(width) ^ signBit;
    Expr rest = words.like(getBits(power, wordWidth)).regroup(width);
    SmallVector<int64_t> mask;
    for (unsigned i = 0; i < rest.getLanes(); ++i)
      mask.push_back(i +
                     (i * width % wordWidth ? rest.getLanes() : shift / width));
    return words.make<vector::ShuffleOp>(Value(elements), Value(rest), mask)
               .regroup(wordWidth)
               .asFloat(getFloatType(words.getBuilder(), wordWidth)) -
           (power + static_cast<double>(signBit) - offset);
  }
};

} // namespace

/// As `divideInWiderFloats`. The quotient is in the low bits of the result.
static Expr divideField(Expr a, Expr b, Field field, const Site &site) {
  Expr dividend = field.getScaled(a);
  return floorToBits(dividend / field.getScaled(b), site);
}

/// The same without the divider. Moving `a` by half a unit, in the direction of
/// the sign of `b`, keeps the floor, and puts the quotient at least 0.5 / |b|
/// from any integer. That is over 2^-(width + 1) of its size, and the
/// reciprocal is four times as exact.
static Expr multiplyField(Expr a, Expr b, Field field, const Site &site) {
  bool canRoundDown = avx512::canTake(a, site);
  // A conversion handles the sign for free.
  bool isScaled = canRoundDown && field.isSigned;
  Expr divisor = isScaled ? field.getScaled(b) : field.getExact(b);
  Expr reciprocal = getReciprocal(divisor, field.width + 3, site);
  Expr dividend = isScaled ? field.getScaled(a)
                           : field.getExact(a, field.isSigned ? 0 : 0.5);
  if (isScaled) {
    Expr half = divisor.like(int64_t{1} << (a.getWidth() - field.width - 1));
    dividend = dividend + half.apply<math::CopySignOp>(divisor);
  }
  Expr rounder = dividend.like(getRounder(a.getWidth()));
  if (canRoundDown)
    return avx512::multiplyAdd(dividend, reciprocal, rounder,
                               avx512::Round::Down)
        .getBits();
  // Taking off 0.5 turns rounding to the nearest integer into rounding down.
  Expr offset = field.isSigned ? abs(reciprocal).apply<math::FmaOp>(0.5, -0.5)
                               : reciprocal.like(-0.5);
  return (dividend.apply<math::FmaOp>(reciprocal, offset) + rounder).getBits();
}

/// Whether to divide a field by a reciprocal. Where the divider is fast, it
/// takes one field while the multipliers work on the other.
static bool prefersReciprocal(Field field, const Site &site) {
  const DivisionTarget &target = site.target;
  if (site.isPrepared)
    return target.hasFMA;
  return target.isGPU() ||
         (target.hasAVX512() && !(target.hasFastDivider && field.shift == 0));
}

static Expr divideInWords(Expr a, Expr b, bool isSigned, const Site &site) {
  unsigned width = a.getWidth(), wordWidth = std::max(32U, 2 * width);
  // With too few lanes to fill a word, each gets a word of its own.
  bool isPacked = a.getLanes() * width >= wordWidth;
  Expr aWords = isPacked ? a.regroup(wordWidth) : a.resize(wordWidth);
  Expr bWords = isPacked ? b.regroup(wordWidth) : b.resize(wordWidth);
  Expr result = aWords.like(0);
  for (Field field{width, 0, isSigned};
       field.shift < (isPacked ? wordWidth : width); field.shift += width) {
    Expr quotient = prefersReciprocal(field, site)
                        ? multiplyField(aWords, bWords, field, site)
                        : divideField(aWords, bWords, field, site);
    result = result | ((quotient & field.getMask()) << field.shift);
  }
  return isPacked ? result.regroup(width) : result.resize(width);
}

//===----------------------------------------------------------------------===//
// 32 and 64 bits
//===----------------------------------------------------------------------===//

/// Divides with floats of the same width, and needs FMA. With h for half the
/// width, the reciprocal is right to h + 4 bits. It first gives the upper half
/// of the quotient, which leaves a rest of less than 2^(h+1) divisors, and then
/// the lower half, with an error below 0.15. Rounded to nearest, the guess is
/// the floor or one more, and the sign of the integer remainder tells which.
static QuotientAndRemainder divideInHalves(Expr a, Expr b, bool isSigned,
                                           const Site &site) {
  unsigned width = a.getWidth(), half = width / 2;
  Type type = getFloatType(a.getBuilder(), width);
  double rounder = getRounder(width);
  double scale = std::ldexp(1, static_cast<int>(half));

  // The halves of an integer as exact floats, each plus a bias.
  double lowBias = rounder / 1.5;
  double highBias = (lowBias + (isSigned ? scale / 2 : 0)) * scale;
  int64_t lowMask = (int64_t{1} << half) - 1;
  auto getHigh = [&](Expr x) {
    return ((x >> half) ^ getBits(highBias, width)).asFloat(type);
  };
  auto getLow = [&](Expr x) {
    return ((x & lowMask) | getBits(lowBias, width)).asFloat(type);
  };
  // Of all the conversions, only that of int32 is an instruction on every CPU.
  bool converts = site.target.isGPU() || site.target.hasAVX512() ||
                  (isSigned && width == 32);
  Expr divisor = converts ? b.toFloat(type, isSigned) : [&] {
    Expr high = getHigh(b) - (highBias + lowBias);
    return high + getLow(b);
  }();
  Expr reciprocal = getReciprocal(divisor, half + 4, site);

  // The bits of `low` include those of the rounder. This offset to `high`
  // cancels them when the halves are joined.
  int64_t offset = (-getBits(rounder, width) >> half) & lowMask;
  double highRounder = (rounder + static_cast<double>(offset)) * scale;
  Expr aHigh = getHigh(a) - highBias;
  Expr high = aHigh.apply<math::FmaOp>(reciprocal, highRounder);
  // If the upper half of the quotient is not zero, the divisor is small enough
  // to be an exact float. So `rest` is rounded only by the last addition.
  Expr rest =
      (high.like(highRounder) - high).apply<math::FmaOp>(divisor, aHigh);
  rest = rest + (getLow(a) - lowBias);
  Expr low = rest.apply<math::FmaOp>(reciprocal, rounder);
  Expr guess = (high.getBits() << half) + low.getBits();

  Expr remainder = a - guess * b;
  if (isSigned)
    return stepDownToFloor(guess, remainder, b);
  // If the top bit of `b` is set and the guess is 1, a negative remainder can
  // overflow. But then `a` is below `b`.
  Expr isBelow = a.isBelow(b);
  return {isBelow.select(a.like(0), guess - (remainder >> (width - 1))),
          isBelow.select(a, remainder + (remainder.getSignMask() & b))};
}

/// For unsigned 64-bit integers, without FMA. An estimate has four roundings,
/// for a relative error below 2^-51, so with a reciprocal that is 2^-50 too
/// small it never exceeds the quotient. The first falls short by less than
/// 2^17. The second divides what is left, and falls short by at most 1.
static QuotientAndRemainder divideInTwoEstimates(Expr n, Expr d) {
  constexpr unsigned kLowBits = 16;
  Type f64 = n.getBuilder().getF64Type();
  Expr divisor = d.toFloat(f64, /*isSigned=*/false);
  Expr reciprocal = divisor.like(1 - 0x1p-50) / divisor;
  auto estimate = [&](Expr x, Expr factor) {
    return (x.toFloat(f64, /*isSigned=*/false) * factor - 0.5 + getRounder(64))
        .getBits();
  };
  // The shift also drops the bits of the rounder.
  Expr first = estimate(n, reciprocal * (1.0 / (1 << kLowBits))) << kLowBits;
  Expr rest = n - first * d;
  Expr second = estimate(rest, reciprocal) - getBits(getRounder(64), 64);
  rest = rest - second * d;
  Expr isRight = rest.isBelow(d);
  Expr guess = first + second;
  return {isRight.select(guess, guess + 1), isRight.select(rest, rest - d)};
}

QuotientAndRemainder subfloor::divideAsFloats(Expr a, Expr b, bool isSigned,
                                              const Site &site) {
  const DivisionTarget &target = site.target;
  unsigned width = a.getWidth();
  // One division of doubles takes all the lanes of a short vector.
  if (width == 32 && site.isVector() && !target.isGPU() && !site.isPrepared &&
      a.getLanes() * 8 <= target.vectorBytes)
    return withRemainder(divideInWiderFloats(a, b, isSigned, site), a, b);
  bool hasQuickDoubles = site.isPrepared && target.hasFMA && !target.isGPU();
  if (site.isVector() && (width < 32 || (width == 32 && hasQuickDoubles)))
    return withRemainder(divideInWords(a, b, isSigned, site), a, b);
  if (width < 32 || (width == 32 && !target.hasFMA))
    return withRemainder(divideInWiderFloats(a, b, isSigned, site), a, b);
  if (!target.hasFMA) {
    if (!isSigned)
      return divideInTwoEstimates(a, b);
    auto divide = [](Expr n, Expr d) {
      return divideInTwoEstimates(n, d).quotient;
    };
    return withRemainder(divideMagnitudes(a, b, Rounding::Floor, divide), a, b);
  }
  return divideInHalves(a, b, isSigned, site);
}
