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

/// Looks up divisors from 1 to 128. Their low 7 bits index the table, so 128
/// takes entry 0. The quotient by a zero divisor does not matter.
static Multipliers lookUpMultipliers(Expr d, int (*getMultiplier)(int)) {
  auto getByte = [&](unsigned shift) {
    auto getEntry = [&](unsigned index) {
      int divisor = index ? static_cast<int>(index) : 128;
      return static_cast<uint8_t>(getMultiplier(divisor) >> shift);
    };
    return avx512::lookUp(d, getEntry).regroup(16);
  };
  Expr low = getByte(0), high = getByte(8);
  Expr even = (low & 0xFF) | (high << 8);
  return {even, (low >> 8) | (high & 0xFF00)};
}

static bool canLookUp(Expr d, const Site &site) {
  return d.isVector() && site.target.hasByteTables && avx512::canTake(d, site);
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
  if (!isMagnitude) {
    // A divisor above 128 goes into a byte once or not at all. Taking the same
    // amount off both operands brings it down to 128, and keeps that quotient.
    Expr excess = d.apply<arith::MaxUIOp>(128) - 128;
    n = n.apply<arith::MaxUIOp>(excess) - excess;
    d = d - excess;
  }
  auto getMultiplier = [](int divisor) { return 0xFFFF / divisor; };
  return multiplyPairs(n,
                       canLookUp(d, site) ? lookUpMultipliers(d, getMultiplier)
                                          : estimateMultipliers(d, site),
                       site);
}

/// This finds the quotient with 8 bits of fraction, as the rounded product of
/// 256 a and the 16-bit multiplier nearest to -2^15 / |b|. The multiplier is
/// negative so that it fits for a divisor of 1. Its error moves the product by
/// less than half a unit, so a whole quotient comes out exactly. Any other is
/// at least two units from a whole one, so the upper byte is the floor.
std::optional<Expr> subfloor::divideSignedBytes(Expr a, Expr b,
                                                const Site &site) {
  if (!site.isVector() || site.target.vectorBytes < 32 ||
      (b.isVector() && !canLookUp(b, site)))
    return std::nullopt;
  Expr d = b.apply<math::AbsIOp>(), pairs = a.regroup(16);
  auto join = [](Expr even, Expr odd) {
    return ((even >> 8) | (odd & 0xFF00)).regroup(8);
  };
  if (!b.isVector()) {
    Expr wide = d.apply<arith::MaxUIOp>(1).resize(16);
    Expr multiplier = wide.like(0) - ((wide >> 1) + 0x8000) / wide;
    Expr sign = (b < 0).select(wide.like(1), -1);
    Expr even = multiplyRounded(pairs << 8, multiplier, site) * sign;
    return join(even, multiplyRounded(pairs & 0xFF00, multiplier, site) * sign);
  }
  Multipliers multipliers = lookUpMultipliers(
      d, [](int divisor) { return -((0x8000 + divisor / 2) / divisor); });
  auto divide = [&](Expr x, Expr multiplier, int signBit) {
    Expr product = multiplyRounded(x, multiplier, site);
    return ((b.regroup(16) & signBit) == 0)
        .select(product.like(0) - product, product);
  };
  Expr even = divide(pairs << 8, multipliers.even, 0x80);
  return join(even, divide(pairs & 0xFF00, multipliers.odd, 0x8000));
}
