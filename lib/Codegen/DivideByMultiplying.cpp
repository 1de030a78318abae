//===- DivideByMultiplying.cpp - One divisor for all lanes ----------------===//
//
// With m close to 2^k / d, the quotient is (n * m + addend) >> k. The addend
// keeps the error of m from carrying the product across a multiple of 2^k. See
// Robison, "N-bit unsigned division via N-bit multiply-add" (2005).
//
//===----------------------------------------------------------------------===//

#include "IntegerDivision.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace subfloor;

/// The position of the highest bit that is set, or 0 if none is.
static Expr getLog2(Expr x) {
  return x.like(x.getWidth() - 1) - (x | 1).apply<math::CountLeadingZerosOp>();
}

/// 2^(`log` + its width), in twice that width. LLVM 22 selects an instruction
/// that does not exist for some variable shifts of 128 bits, so there is none.
static Expr getScale(Expr log) {
  unsigned width = log.getWidth();
  return (log.like(1) << log).resize(2 * width) << width;
}

//===----------------------------------------------------------------------===//
// 8 and 16 bits
//===----------------------------------------------------------------------===//

/// The upper half of the unsigned product of 16-bit lanes and a scalar.
static Expr multiplyHigh(Expr x, Expr factor) {
  return (x.resize(32) * x.like(factor).resize(32) >> 16).resize(16);
}

/// There is no multiplication of bytes, so take them in pairs. The quotient is
/// (n + 1) * (65535 / d) >> 16, also with 255 / 256 in place of the 1.
static Expr divideBytes(Expr n, Expr d) {
  Expr pairs = n.regroup(16);
  Expr wide = d.apply<arith::MaxUIOp>(1).resize(16);
  Expr factor = wide.like(0xFFFF) / wide;
  Expr even = multiplyHigh((pairs & 0xFF) + 1, factor);
  return (even | (multiplyHigh(pairs | 0xFF, factor) & 0xFF00)).regroup(8);
}

/// The factor has 17 bits, and the addend is 2^16. One instruction, the rounded
/// average, accounts for both.
static Expr divideShorts(Expr n, Expr d) {
  d = d.apply<arith::MaxUIOp>(1);
  Expr log = getLog2(d);
  Expr factor = ((getScale(log) << 1) - 1) / d.resize(32);
  Expr product = multiplyHigh(n, factor.resize(16));
  Expr either = n | product;
  return (either - ((n ^ product) >> 1)) >> log;
}

//===----------------------------------------------------------------------===//
// 32 and 64 bits
//===----------------------------------------------------------------------===//

/// The upper half of the unsigned `x * factor + addend`, where the addend has
/// twice the width. Vector units multiply 32 bits by 32.
static Expr multiplyAddHigh(Expr x, Expr factor, Expr addend) {
  constexpr int64_t kLow = 0xFFFFFFFF;
  Expr words = x.regroup(64);
  Expr xLow = words & kLow, xHigh = words >> 32;
  Expr low = words.like(factor.resize(64)) & kLow;
  if (x.getWidth() == 32) {
    Expr even = (xLow * low + addend) >> 32;
    return (even | ((xHigh * low + addend) & ~kLow)).regroup(32);
  }
  Expr high = words.like(factor >> 32) & kLow;
  Expr carry = (xLow * low + (addend.resize(64) & kLow)) >> 32;
  Expr middle = xHigh * low + (addend.resize(64) >> 32) + carry;
  Expr top = xHigh * high + (addend >> 64).resize(64) + (middle >> 32);
  return top + ((xLow * high + (middle & kLow)) >> 32);
}

/// One of the two integers around 2^k / d is close enough. The lower one needs
/// a dividend that is one more.
static Expr divideUnsigned(Expr n, Expr d) {
  unsigned width = n.getWidth();
  d = d.apply<arith::MaxUIOp>(1);
  Expr log = getLog2(d);
  Expr lower = ((getScale(log) - 1) / d.resize(2 * width)).resize(width);
  Expr shortfall = d.like(0) - lower * d;
  Expr roundsUp = (d.like(1) << log).isBelow(shortfall);
  Expr addend = roundsUp.select(d.like(0), lower).resize(2 * width);
  return multiplyAddHigh(n, lower + roundsUp.resize(width), addend) >> log;
}

/// Computes (x + 1/2) * m >> k, where x is `a` or `-a`. The nearest m is close
/// enough, as x strays only half as far from zero as an unsigned value.
static Expr divideSigned(Expr a, Expr b) {
  unsigned width = a.getWidth();
  Expr sign = b.getSignMask();
  Expr d = ((b ^ sign) - sign).apply<arith::MaxUIOp>(1);
  Expr log = getLog2(d - 1);
  Expr wide = d.resize(2 * width);
  // For a divisor of 1, one less has to do.
  Expr half = (wide >> 1) - (d == 1).resize(2 * width);
  Expr factor = (getScale(log) + half) / wide;

  // The multiplication is unsigned: it takes x - MIN, less one for `-a`.
  Expr least = b.like(1) << (width - 1);
  Expr negated = factor & sign.resize(2 * width);
  Expr addend =
      ((factor + (negated & 1)) >> 1) + negated - (factor << (width - 1));
  Expr n = a ^ (least ^ sign);
  // Not every CPU shifts 64-bit lanes with their sign, so go by way of a bias.
  if (width == 64) {
    addend = addend + (least.resize(2 * width) << width);
    return (multiplyAddHigh(n, factor.resize(width), addend) >> log) -
           (least >> log);
  }
  return multiplyAddHigh(n, factor.resize(width), addend)
      .apply<arith::ShRSIOp>(log);
}

Expr subfloor::divideByMultiplying(Expr a, Expr b, bool isSigned) {
  if (a.getWidth() > 16)
    return isSigned ? divideSigned(a, b) : divideUnsigned(a, b);
  return divideMagnitudes(a, b, isSigned,
                          a.getWidth() == 8 ? divideBytes : divideShorts);
}
