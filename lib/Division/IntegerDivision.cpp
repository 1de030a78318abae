//===- IntegerDivision.cpp - Integers, in each rounding (D7) --------------===//
//
// Most methods of division only floor. The other roundings are reduced to that
// here.
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace subfloor;

/// All ones where `condition` holds, in the width of `like`.
static Expr getMask(Expr condition, Expr like) {
  return condition.resize(like.getWidth(), /*isSigned=*/true);
}

/// Negates `x` where `mask` is all ones.
static Expr negateWhere(Expr x, Expr mask) { return (x ^ mask) - mask; }

Expr subfloor::divideMagnitudes(Expr a, Expr b, Rounding rounding,
                                function_ref<Expr(Expr, Expr)> divide) {
  Expr divisorSign = b.getSignMask();
  Expr divisor = negateWhere(b, divisorSign);
  if (rounding == Rounding::Trunc) {
    Expr dividendSign = a.getSignMask();
    Expr quotient = divide(negateWhere(a, dividendSign), divisor);
    return negateWhere(quotient, dividendSign ^ divisorSign);
  }
  // Let x be `a`, negated where `sign` is set, so that floor(x / |b|) is the
  // floored quotient, or minus the ceiling. For a negative x that is the
  // complement of ~x / |b|. The comparison also holds where -MIN overflows.
  bool isFloor = rounding == Rounding::Floor;
  Expr sign = isFloor ? divisorSign : divisorSign ^ -1;
  Expr flipped = a ^ sign;
  Expr isNegative = matchPattern(Value(sign), m_Zero())
                        ? a.getSignMask()
                        : getMask(flipped < sign, a);
  Expr quotient = divide((flipped - sign) ^ isNegative, divisor) ^ isNegative;
  return isFloor ? quotient : a.like(0) - quotient;
}

QuotientAndRemainder subfloor::stepDownToFloor(Expr guess, Expr remainder,
                                               Expr b) {
  Expr sign = b.getSignMask();
  Expr isTooHigh = (remainder ^ sign) < sign;
  return {isTooHigh.select(guess - 1, guess),
          isTooHigh.select(remainder + b, remainder)};
}

bool subfloor::prefersIntegerDivider(unsigned width, const Site &site) {
  // Before AVX2, x86 lacks most arithmetic on 64-bit lanes.
  return site.form == Site::Form::Scalar ||
         (width == 64 && site.target.family == DivisionTarget::Family::X86 &&
          (site.target.vectorBytes < 32 || !site.target.hasFMA));
}

static QuotientAndRemainder floorDivideAny(Expr a, Expr b, bool isSigned,
                                           const Site &site) {
  unsigned width = a.getWidth();
  bool hasByteMultipliers = width == 8 && site.isVector() &&
                            site.target.family == DivisionTarget::Family::X86;
  if ((site.isPrepared && !b.isVector()) || hasByteMultipliers)
    return withRemainder(divideByMultiplier(a, b, isSigned, site), a, b);
  if (!prefersIntegerDivider(a.getWidth(), site))
    return divideAsFloats(a, b, isSigned, site);
  // Unsigned division by at least 1 cannot trap.
  auto divide = [](Expr n, Expr d) { return n / d.apply<arith::MaxUIOp>(1); };
  return withRemainder(
      isSigned ? divideMagnitudes(a, b, Rounding::Floor, divide) : divide(a, b),
      a, b);
}

static QuotientAndRemainder floorDivide(Expr a, Expr b, Division division,
                                        const Site &site) {
  const DivisionTarget &target = site.target;
  auto divideAny = [&] {
    return floorDivideAny(a, b, division.isSigned, site);
  };
  if (suitsTwoSteps(a, b, division.isSigned, site))
    return divideInTwoSteps(a, b, division, site);
  if (a.getWidth() == 64 && site.isVector() && target.vectorBytes == 32 &&
      target.hasFMA)
    return divideQuicklyIfSmall(a, b, division.isSigned, site, divideAny);
  return divideAny();
}

static QuotientAndRemainder divideAndRound(Expr a, Expr b, Division division,
                                           const Site &site) {
  if (APInt d; site.isPrepared && !b.isVector() &&
               matchPattern(Value(b), m_ConstantInt(&d)) &&
               d.isStrictlyPositive())
    if (auto quotient =
            divideByConstant(a, b, d.getSExtValue(), division, site))
      return withRemainder(*quotient, a, b);
  if (division.isFloored())
    return floorDivide(a, b, division, site);
  if (division.isSigned && suitsTwoSteps(a, b, /*isSigned=*/true, site))
    return divideInTwoSteps(a, b, division, site);
  auto divide = [&](Expr n, Expr d) {
    Division plain{Rounding::Floor, /*isSigned=*/false, /*zeroGivesZero=*/false,
                   /*needsRemainder=*/false, /*dividendRange=*/std::nullopt};
    return floorDivide(n, d, plain, site).quotient;
  };
  if (division.isSigned)
    return withRemainder(divideMagnitudes(a, b, division.rounding, divide), a,
                         b);
  // The ceiling is (a - 1) / b + 1, unless `a` is 0.
  Expr one = a.apply<arith::MinUIOp>(1);
  return withRemainder(divide(a - one, b) + one, a, b);
}

/// For vectors that go through the integer divider. Scalar instructions are
/// then quicker for the signs and the remainder too.
static QuotientAndRemainder divideLaneByLane(Expr a, Expr b, Division division,
                                             const Site &site) {
  // While the divider is busy, the vector units have time for one lane in four,
  // if they have nothing else to do.
  unsigned numScalars = a.getLanes();
  std::optional<QuotientAndRemainder> last;
  if (numScalars >= 8 && division.isFloored() && !division.needsRemainder) {
    numScalars -= numScalars / 4;
    Expr aLast = a.split().second.split().second;
    last = divideAsFloats(aLast, b.split().second.split().second,
                          division.isSigned, site);
  }
  // A multiplier for each lane would cost more to find than a few rows repay.
  Site scalar{site.target, Site::Form::Scalar, /*isPrepared=*/false};
  SmallVector<QuotientAndRemainder> lanes;
  for (unsigned lane = 0; lane < a.getLanes(); ++lane)
    lanes.push_back(
        lane < numScalars
            ? divideAndRound(a[lane], b[lane], division, scalar)
            : QuotientAndRemainder{last->quotient[lane - numScalars],
                                   last->remainder[lane - numScalars]});
  return {a.mapLanes([&](int64_t lane) { return lanes[lane].quotient; }),
          a.mapLanes([&](int64_t lane) { return lanes[lane].remainder; })};
}

QuotientAndRemainder subfloor::divideIntegers(Expr a, Expr b, Division division,
                                              const Site &site) {
  bool takesLanes = site.isVector() && b.isVector() &&
                    prefersIntegerDivider(a.getWidth(), site);
  QuotientAndRemainder results = takesLanes
                                     ? divideLaneByLane(a, b, division, site)
                                     : divideAndRound(a, b, division, site);
  if (!division.zeroGivesZero)
    return results;
  Expr isNonzero = getMask(b != 0, b);
  return {results.quotient & isNonzero, results.remainder & isNonzero};
}

QuotientAndRemainder subfloor::roundAgain(QuotientAndRemainder floored, Expr a,
                                          Expr b, Division division) {
  if (division.isFloored())
    return floored;
  Expr stepsUp = getMask(floored.remainder != 0, a);
  if (division.rounding == Rounding::Trunc)
    stepsUp = stepsUp & (a ^ b).getSignMask();
  return {floored.quotient - stepsUp, floored.remainder - (stepsUp & b)};
}
