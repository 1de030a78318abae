//===- Bytes.cpp - Bytes, by 16-bit multipliers ---------------------------===//
//
// The quotient of bytes is (n + 1) * m >> 16, for any multiplier m that is
// below 2^16 / d by no more than 1/256 of that. That product is below (n + 1) /
// d, but by no more than 1 / d, so it is never below n / d.
//
//===----------------------------------------------------------------------===//

#include "AVX512.h"
#include "Instructions.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace subfloor;

namespace {
/// The multipliers of the even and of the odd bytes of a vector.
struct Multipliers {
  Expr even, odd;
};
} // namespace

/// The low 7 bits index the table, so 128 takes entry 0. The quotient by a zero
/// divisor does not matter.
static Multipliers lookUpMultipliers(Expr d) {
  auto getByte = [&](unsigned shift) {
    return avx512::lookUp(d,
                          [&](unsigned index) {
                            return static_cast<uint8_t>(
                                0xFFFF / (index ? index : 128) >> shift);
                          })
        .regroup(16);
  };
  Expr low = getByte(0), high = getByte(8);
  Expr even = (low & 0xFF) | (high << 8);
  return {even, (low >> 8) | (high & 0xFF00)};
}

/// A multiplier may be up to 2^-8 too small, so this aims 2^-9 low. Up to a
/// divisor of 128, rounding to an integer adds at most 2^-10, and the
/// reciprocal 2^-11.
static Multipliers estimateMultipliers(Expr d, const Site &site) {
  Expr words = d.regroup(32);
  auto estimate = [&](unsigned shift) {
    // Only the top byte has to move, to stay clear of the sign.
    bool isTop = shift == 24;
    Expr divisor = (isTop ? words >> shift : words & (0xFF << shift))
                       .toFloat(d.getBuilder().getF32Type(), /*isSigned=*/true);
    Expr reciprocal = getReciprocal(divisor, 11, site);
    double scale = (0x1p16 - 0x1p7) * (isTop ? 1 : 1 << shift);
    return (site.target.hasFMA
                ? reciprocal.apply<math::FmaOp>(scale, getRounder(32))
                : reciprocal * scale + getRounder(32))
        .getBits();
  };
  auto join = [&](unsigned shift) {
    Expr first = estimate(shift) & 0xFFFF;
    return (first | (estimate(shift + 16) << 16)).regroup(16);
  };
  return {join(0), join(8)};
}

/// Vector units do not multiply bytes, so this takes them in pairs. The odd
/// byte stays where it is, with 255/256 in place of the 1 that is added.
static Expr multiplyPairs(Expr n, Multipliers multipliers, const Site &site) {
  Expr pairs = n.regroup(16);
  Expr even = multiplyHigh((pairs & 0xFF) + 1, multipliers.even, site);
  return (even | (multiplyHigh(pairs | 0xFF, multipliers.odd, site) & 0xFF00))
      .regroup(8);
}

Expr subfloor::divideBytes(Expr n, Expr d, bool isMagnitude, const Site &site) {
  if (!d.isVector()) {
    Expr wide = d.apply<arith::MaxUIOp>(1).resize(16);
    Expr multiplier = wide.like(0xFFFF) / wide;
    return site.isVector()
               ? multiplyPairs(n, {multiplier, multiplier}, site)
               : multiplyHigh(n.resize(16) + 1, multiplier, site).resize(8);
  }
  Expr quotient =
      multiplyPairs(n,
                    site.target.hasByteTables && avx512::canTake(d, site)
                        ? lookUpMultipliers(d)
                        : estimateMultipliers(d, site),
                    site);
  if (isMagnitude)
    return quotient;
  // A divisor from 128 on goes into a byte once or not at all.
  return (d < 0).select((n.isBelow(d) ^ 1).resize(8), quotient);
}
