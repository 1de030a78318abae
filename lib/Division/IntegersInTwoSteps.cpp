//===- IntegersInTwoSteps.cpp - An estimate, and its correction -----------===//
//
// This divides x86 vectors of w = 32 or 64 bits in floats of the same width.
// The first step rounds an estimate of a / b to the nearest integer. If the
// estimate has a relative error of e, then the integer rest that it leaves is
// at most |b| / 2 + E in size, where E = e * 2^w. The second step finds the
// floor of rest / b, and is exact for one of two reasons:
//
// - If |b| is at least 4 E, the rest is at most 3/4 |b| in size. The floor is
//   then 0 or -1, and only the sign of the float quotient matters.
// - Otherwise the rest is below 3 E, which is small enough to divide in floats.
//
//===----------------------------------------------------------------------===//

#include "AVX512.h"
#include "Instructions.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace subfloor;
using avx512::Round;

bool subfloor::suitsTwoSteps(Expr a, Expr b, bool isSigned, const Site &site) {
  // One divisor of 32 bits is better served by a multiplier.
  if (!site.isVector() || a.getWidth() < (b.isVector() ? 32 : 64))
    return false;
  // AVX2 converts only signed 32-bit integers. Working around that pays for
  // unsigned ones, unless their divisor is prepared.
  return avx512::canTake(a, site) ||
         (site.target.vectorBytes == 32 && site.target.hasFMA &&
          a.getWidth() == 32 && a.getLanes() >= 8 &&
          (isSigned || !site.isPrepared));
}

/// A float that does not fit gives MIN, or all ones from an unsigned
/// conversion. If the quotient itself fits, that is still within E of it,
/// modulo 2^w.
static Expr toInteger(Expr x, bool isSigned, Round round, const Site &site) {
  if (site.target.hasAVX512())
    return avx512::toInteger(x, isSigned, round);
  return mapRegisters(
      round == Round::Down ? floor(x, site) : x, 256, [](ArrayRef<Expr> parts) {
        return callIntrinsic("llvm.x86.avx.cvt.ps2dq.256", parts[0].getBits(),
                             Value(parts[0]));
      });
}

/// Whether `b` is a constant by which the first step is within 1 of the
/// quotient, and leaves a rest that fits. An estimate has four roundings, so it
/// is within 0.5 of a 64-bit quotient that is below 2^50.
static bool needsOneStep(Expr b, Division division) {
  APInt d;
  if (b.isVector() || !matchPattern(Value(b), m_ConstantInt(&d)))
    return false;
  uint64_t largest = division.isSigned ? uint64_t{1} << 63 : UINT64_MAX;
  if (std::optional<ArrayRef<int64_t>> range = division.dividendRange)
    largest = std::max(llvm::AbsoluteValue(range->front()),
                       llvm::AbsoluteValue(range->back()));
  return d.isIntN(62) && d.ugt(largest >> 50);
}

QuotientAndRemainder subfloor::divideInTwoSteps(Expr a, Expr b,
                                                Division division,
                                                const Site &site) {
  bool isSigned = division.isSigned;
  unsigned width = a.getWidth();
  Type type = getFloatType(a.getBuilder(), width);
  bool lacksUnsigned = !isSigned && !site.target.hasAVX512();
  Expr divisor = b.toFloat(type, isSigned || lacksUnsigned);

  // The divider floors exactly if its operands are exact floats, which needs
  // 4 E <= 2^24 or 2^53. The processor's rough reciprocal is enough for that. A
  // product with the reciprocal is exact if 3 E * e < 0.5, which needs more.
  bool divides = !site.isPrepared &&
                 (site.target.hasFastDivider || !site.target.hasAVX512());
  unsigned bits = !divides ? width / 2 + 4 : width == 32 ? 11 : 14;
  Expr reciprocal = site.isPrepared ? divisor.like(1) / divisor
                                    : getReciprocal(divisor, bits, site);
  // Dropping the low bit of the dividend adds only 1 to E.
  Expr dividend = lacksUnsigned ? (a >> 1).toFloat(type, /*isSigned=*/true) * 2
                                : a.toFloat(type, isSigned);
  Expr first =
      toInteger(dividend * reciprocal, isSigned, Round::ToNearest, site);
  Expr rest = a - first * b;
  if (division.isFloored() && needsOneStep(b, division))
    return stepDownToFloor(first, rest, b);

  // To round up is to floor the negated quotient, and negate that.
  auto negateIfUp = [&](Expr x) {
    if (division.isFloored())
      return x;
    Expr negated = x.like(0) - x;
    return division.rounding == Rounding::Ceil
               ? negated
               : ((a ^ b) < 0).select(negated, x);
  };
  // Adding 0.5 / |b| keeps the floor, and puts the quotient that far from any
  // integer.
  Expr real = negateIfUp(rest).toFloat(type, /*isSigned=*/true);
  Expr ratio = divides
                   ? real / divisor
                   : real.apply<math::FmaOp>(reciprocal, abs(reciprocal) * 0.5);
  Expr second =
      negateIfUp(toInteger(ratio, /*isSigned=*/true, Round::Down, site));
  QuotientAndRemainder results{first + second, rest - second * b};
  if (isSigned)
    return results;

  Expr isBelow = a.isBelow(b);
  if (lacksUnsigned) {
    // Signed conversions fail for these two kinds of divisor.
    Expr quotient = (b == 1).select(a, results.quotient);
    return withRemainder((b < 0).select((isBelow ^ 1).resize(width), quotient),
                         a, b);
  }
  // The rest can overflow only if `b` is near 2^w, and `a` near half of it.
  if (APInt d; matchPattern(Value(b), m_ConstantInt(&d)) && !d.isNegative())
    return results;
  return {isBelow.select(a.like(0), results.quotient),
          isBelow.select(a, results.remainder)};
}
