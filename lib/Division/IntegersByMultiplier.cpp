//===- IntegersByMultiplier.cpp - One divisor for many integers -----------===//
//
// With a multiplier m close to 2^k / d, the quotient is (n * m + addend) >> k.
// The addend keeps the error of m from carrying the product across a multiple
// of 2^k. See Robison, "N-bit unsigned division via N-bit multiply-add" (2005).
//
//===----------------------------------------------------------------------===//

#include "Instructions.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace subfloor;

namespace {
/// An integer of twice the width. Not every target has 128-bit types.
struct Wide {
  Expr high, low;

  Expr join() const {
    unsigned width = low.getWidth();
    Expr upper = high.resize(2 * width) << width;
    return upper | low.resize(2 * width);
  }
};
} // namespace

constexpr int64_t kLow32 = 0xFFFFFFFF;

/// The position of the highest bit that is set, or 0 if none is.
static Expr getLog2(Expr x) {
  return x.like(x.getWidth() - 1) - (x | 1).apply<math::CountLeadingZerosOp>();
}

/// Divides a wide `n` whose upper half is below `d`.
static Expr divideWide(Wide n, Expr d) {
  unsigned width = d.getWidth();
  if (width < 64)
    return (n.join() / d.resize(2 * width)).resize(width);

  // Long division in 32-bit digits. With the divisor's top bit set, a digit
  // that is estimated from its upper half is at most 2 too large.
  Expr shift = d.apply<math::CountLeadingZerosOp>();
  d = d << shift;
  Expr dHigh = d >> 32, dLow = d & kLow32;
  Expr low = n.low << shift;
  Expr rest = (n.high << shift) | ((n.low >> 1) >> (shift ^ 63));
  Expr quotient = d.like(0);
  for (Expr next : {low >> 32, low & kLow32}) {
    Expr digit = rest / dHigh;
    Expr available = ((rest - digit * dHigh) << 32) | next;
    Expr needed = digit * dLow;
    Expr excess = d.isBelow(needed - available).select(d.like(2), 1);
    digit = digit - available.isBelow(needed).select(excess, 0);
    rest = ((rest << 32) | next) - digit * d;
    quotient = (quotient << 32) | digit;
  }
  return quotient;
}

//===----------------------------------------------------------------------===//
// 16 bits
//===----------------------------------------------------------------------===//

/// With k = 17 + log2(d), m has 17 bits and is at most 1 too small. So n * m
/// is less than 2^16 too small, and an addend of 2^16 leaves it too large by at
/// most 2^16, which is below 2^k / d. A rounded average of n and the product
/// with the low bits of m accounts for both its top bit and the addend.
static Expr divideShorts(Expr n, Expr d, const Site &site) {
  d = d.apply<arith::MaxUIOp>(1);
  Expr log = getLog2(d);
  Expr factor = (((d.like(1) << log).resize(32) << 17) - 1) / d.resize(32);
  Expr product = multiplyHigh(n, factor.resize(16), site);
  Expr either = n | product;
  return (either - ((n ^ product) >> 1)) >> log;
}

//===----------------------------------------------------------------------===//
// 32 and 64 bits
//===----------------------------------------------------------------------===//

/// The upper half of the unsigned `x * factor + addend`.
static Expr multiplyAddHigh(Expr x, Expr factor, Wide addend,
                            const Site &site) {
  if (x.getWidth() == 32 && !site.isVector())
    return ((x.resize(64) * factor.resize(64) + addend.join()) >> 32)
        .resize(32);
  if (site.form == Site::Form::Scalar) {
    ImplicitLocOpBuilder &builder = x.getBuilder();
    auto product = arith::MulUIExtendedOp::create(builder, x, factor);
    Expr carry =
        (Expr(builder, product.getLow()) + addend.low).isBelow(addend.low);
    return Expr(builder, product.getHigh()) + addend.high + carry.resize(64);
  }

  // Vector units multiply 32 bits by 32, within lanes of 64.
  Expr words = x.getWidth() == 32 ? x.regroup(64) : x;
  Expr xLow = words & kLow32, xHigh = words >> 32;
  Expr low = words.like(factor.resize(64)) & kLow32;
  if (x.getWidth() == 32) {
    Expr joined = addend.join();
    Expr even = (xLow * low + joined) >> 32;
    return (even | ((xHigh * low + joined) & ~kLow32)).regroup(32);
  }
  Expr high = words.like(factor >> 32) & kLow32;
  Expr carry = (xLow * low + (addend.low & kLow32)) >> 32;
  Expr middle = xHigh * low + (addend.low >> 32) + carry;
  Expr top = xHigh * high + addend.high + (middle >> 32);
  return top + ((xLow * high + (middle & kLow32)) >> 32);
}

/// With k = width + log2(d), the integers on either side of 2^k / d miss 2^k by
/// d in all when multiplied by d. So one of them misses it by at most
/// 2^log2(d), which no dividend can scale up to 2^k. The lower one needs n + 1
/// for n, so the upper one is preferred: a constant then needs no addend.
static Expr divideUnsigned(Expr n, Expr d, const Site &site) {
  d = d.apply<arith::MaxUIOp>(1);
  Expr log = getLog2(d), power = d.like(1) << log;
  Expr lower = divideWide({power - 1, d.like(-1)}, d);
  // The excess is 0 for a power of two, whose upper multiplier would not fit.
  Expr excess = (lower + 1) * d;
  Expr roundsUp = (excess - 1).isBelow(power);
  Wide addend{d.like(0), roundsUp.select(d.like(0), lower)};
  return multiplyAddHigh(n, lower + roundsUp.resize(d.getWidth()), addend,
                         site) >>
         log;
}

/// Computes (x + 1/2) * m >> k, where x is `a` times the sign of `b`, and d is
/// |b|. The half keeps the exact quotient 0.5 / d from any integer. The m that
/// is nearest to 2^k / d has a relative error below 2^-width, and x is at most
/// 2^(width - 1) in size, so the product errs by less than that.
static Expr divideSigned(Expr a, Expr b, const Site &site) {
  unsigned width = a.getWidth();
  Expr sign = b.getSignMask();
  Expr d = ((b ^ sign) - sign).apply<arith::MaxUIOp>(1);
  Expr log = getLog2(d - 1);
  // For d = 1, m would be 2^width, which does not fit. With 2^width - 1 the
  // relative error is 2^-width, and the bound above still holds.
  Expr isOne = (d == 1).resize(width);
  Expr factor = divideWide({(d.like(1) << log) - isOne, (d >> 1) - isOne}, d);

  // The multiplication is unsigned, so it takes n = x - MIN, less one if `a` is
  // negated. The addend is what that leaves out: m / 2, m if negated, and
  // m * MIN.
  Expr least = b.like(1) << (width - 1);
  Expr n = a ^ (least ^ sign);
  Expr negated = factor & sign;
  Expr sum = (factor >> 1) + (negated & 1) + negated;
  Expr lowOfLeast = factor << (width - 1);
  Expr carry = sum.isBelow(negated).resize(width);
  Expr borrow = sum.isBelow(lowOfLeast).resize(width);
  Wide addend{carry - borrow - (factor >> 1), sum - lowOfLeast};
  if (width == 32 || site.target.family != DivisionTarget::Family::X86 ||
      site.target.hasAVX512() || site.form == Site::Form::Scalar)
    return multiplyAddHigh(n, factor, addend, site).apply<arith::ShRSIOp>(log);
  // AVX2 cannot shift 64-bit lanes with their sign, so this makes them
  // unsigned.
  addend.high = addend.high + least;
  return (multiplyAddHigh(n, factor, addend, site) >> log) - (least >> log);
}

Expr subfloor::divideByMultiplier(Expr a, Expr b, bool isSigned,
                                  const Site &site) {
  if (a.getWidth() > 16)
    return isSigned ? divideSigned(a, b, site) : divideUnsigned(a, b, site);
  if (a.getWidth() == 8 && isSigned)
    if (std::optional<Expr> quotient = divideSignedBytes(a, b, site))
      return *quotient;
  auto divide = [&](Expr n, Expr d) {
    return n.getWidth() == 8 ? divideBytes(n, d, /*isMagnitude=*/isSigned, site)
                             : divideShorts(n, d, site);
  };
  return isSigned ? divideMagnitudes(a, b, Rounding::Floor, divide)
                  : divide(a, b);
}
