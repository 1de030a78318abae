//===- FloorDivision.cpp - Floor division of integers (D3, D4) ------------===//
//
// Much of this rests on one fact: adding 1.5 * 2^(p-1) to a float with a p-bit
// significand rounds it to an integer, and leaves that integer, in two's
// complement, in the low bits. Unlike a conversion, this is never poison, and
// it wraps as `MIN // -1` must.
//
//===----------------------------------------------------------------------===//

#include "FloorDivision.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace subfloor;

constexpr double kRoundFloat32 = 0x1.8p23, kRoundFloat64 = 0x1.8p52;

/// Computes in float32 for the narrower floats, and rounds once (D5).
static Expr inWorkingPrecision(Expr a, Expr b,
                               function_ref<Expr(Expr, Expr)> divide) {
  Type type = a.getElementType();
  Type working = a.getWidth() < 32 ? a.getBuilder().getF32Type() : type;
  Expr dividend = a.toFloat(working);
  return divide(dividend, b.toFloat(working)).toFloat(type);
}

static Expr applyZeroRule(Expr quotient, Expr b, Division division) {
  if (division.zeroIsError)
    return quotient;
  return quotient & (b != 0).resize(b.getWidth(), /*isSigned=*/true);
}

/// All ones where `x` is negative, else zero.
static Expr getSignMask(Expr x) {
  return x.apply<arith::ShRSIOp>(x.getWidth() - 1);
}

/// `a // b` is `(dividend / divisor) ^ flip`, with an unsigned division in
/// which neither operand is above `-MIN`. That rests on floor(-n / d) = ~((n -
/// 1) / d).
namespace {
struct Magnitudes {
  Magnitudes(Expr a, Expr b)
      : sign(getSignMask(b)), divisor((b ^ sign) - sign), flipped(a ^ sign),
        flip((flipped < sign).resize(a.getWidth(), /*isSigned=*/true)),
        dividend((flipped - sign) ^ flip) {}

  Expr sign, divisor, flipped, flip, dividend;
};
} // namespace

Expr subfloor::emitPlainDivision(Expr a, Expr b, Division division) {
  if (a.isFloat())
    return inWorkingPrecision(a, b, emitFloatDivision);
  auto divide = [](Expr n, Expr d) { return n / d.apply<arith::MaxUIOp>(1); };
  if (!division.isSigned)
    return applyZeroRule(divide(a, b), b, division);
  Magnitudes parts(a, b);
  return applyZeroRule(divide(parts.dividend, parts.divisor) ^ parts.flip, b,
                       division);
}

//===----------------------------------------------------------------------===//
// Vectors on a CPU
//===----------------------------------------------------------------------===//

/// A quotient that is no integer is at least 1 / |b| away from one. With twice
/// the bits of the operands, rounding cannot bridge that.
static Expr divideAsFloats(Expr a, Expr b, bool isSigned) {
  ImplicitLocOpBuilder &builder = a.getBuilder();
  bool isWide = a.getWidth() == 32;
  Type type = isWide ? builder.getF64Type() : builder.getF32Type();
  auto convert = [&](Expr x) {
    if (isWide)
      return x.toFloat(type, isSigned);
    return x.resize(32, isSigned).toFloat(type, /*isSigned=*/true);
  };
  Expr dividend = convert(a);
  Expr quotient = (dividend / convert(b)).apply<math::FloorOp>();
  return (quotient + (isWide ? kRoundFloat64 : kRoundFloat32))
      .getBits()
      .resize(a.getWidth());
}

/// Two float64 that add up to a 64-bit integer exactly: the first a multiple of
/// 2^32, and the second below that.
static std::pair<Expr, Expr> splitIntoFloats(Expr x, bool isSigned) {
  Type f64 = x.getBuilder().getF64Type();
  double highBias = isSigned ? 0x1p84 + 0x1p63 : 0x1p84;
  Expr high = (x >> 32) ^ llvm::bit_cast<int64_t>(highBias);
  Expr low = (x & 0xFFFFFFFF) | llvm::bit_cast<int64_t>(0x1p52);
  return {high.asFloat(f64) - highBias, low.asFloat(f64) - 0x1p52};
}

/// Estimates the quotient in two halves, to within little more than a half, and
/// lets the sign of the integer remainder settle it.
static Expr divide64(Expr a, Expr b, bool isSigned) {
  constexpr double kRoundHigh = kRoundFloat64 * 0x1p32;
  auto [aHigh, aLow] = splitIntoFloats(a, isSigned);
  auto [bHigh, bLow] = splitIntoFloats(b, isSigned);
  Expr divisor = bHigh + bLow;
  Expr reciprocal = divisor.like(1) / divisor;

  // Unless this half is zero the divisor is below 2^34, so `rest` is exact but
  // for its last rounding.
  Expr high = aHigh.apply<math::FmaOp>(reciprocal, kRoundHigh);
  Expr rest =
      (high.like(kRoundHigh) - high).apply<math::FmaOp>(divisor, aHigh) + aLow;
  Expr low = rest.apply<math::FmaOp>(reciprocal, kRoundFloat64);
  Expr guess = (high.getBits() << 32) +
               (low.getBits() - llvm::bit_cast<int64_t>(kRoundFloat64));

  Expr remainder = a - guess * b;
  if (isSigned) {
    Expr sign = getSignMask(b);
    return guess - (((remainder ^ sign) - sign) >> 63);
  }
  // With a divisor near 2^64, the remainder of a guess of 1 can overflow.
  return a.isBelow(b).select(a.like(0), guess - (remainder >> 63));
}

Expr subfloor::emitVectorDivision(Expr a, Expr b, Division division) {
  if (a.isFloat())
    return inWorkingPrecision(a, b, [](Expr x, Expr y) {
      return emitFastFloatDivision(x, y, x / y);
    });
  return applyZeroRule(a.getWidth() == 64
                           ? divide64(a, b, division.isSigned)
                           : divideAsFloats(a, b, division.isSigned),
                       b, division);
}

//===----------------------------------------------------------------------===//
// A vector and a scalar on a CPU
//===----------------------------------------------------------------------===//

/// The upper half of the unsigned product of a vector and a scalar.
static Expr multiplyHigh(Expr x, Expr factor) {
  unsigned width = x.getWidth();
  if (width < 64)
    return (x.resize(2 * width) * x.like(factor).resize(2 * width) >> width)
        .resize(width);
  // Vector units multiply 32 bits by 32.
  constexpr int64_t kLow = 0xFFFFFFFF;
  Expr xLow = x & kLow, xHigh = x >> 32;
  Expr low = x.like(factor) & kLow, high = x.like(factor >> 32) & kLow;
  Expr middle = xHigh * low + (xLow * low >> 32);
  return xHigh * high + (middle >> 32) +
         ((xLow * high + (middle & kLow)) >> 32);
}

/// There is no multiplication of bytes, so take them in pairs. For 8-bit n and
/// d, n / d = (n + 1) * (65535 / d) >> 16.
static Expr divideBytes(Expr n, Expr d) {
  auto bytes = cast<VectorType>(n.getType());
  Expr pairs = n.make<vector::BitCastOp>(
      VectorType::get(bytes.getNumElements() / 2, n.getBuilder().getI16Type()),
      Value(n));
  Expr wide = d.resize(16);
  Expr factor = wide.like(0xFFFF) / wide;
  Expr even = multiplyHigh((pairs & 0xFF) + 1, factor);
  Expr odd = multiplyHigh((pairs >> 8) + 1, factor);
  return n.make<vector::BitCastOp>(bytes, Value(even | (odd << 8)));
}

/// Unsigned `n / d` by multiplying, after Granlund and Montgomery, "Division by
/// invariant integers using multiplication" (1994). If `hasSpareBit`, neither
/// operand is above 2^(width - 1).
static Expr divideByMultiplying(Expr n, Expr d, bool hasSpareBit) {
  unsigned width = n.getWidth();
  d = d.apply<arith::MaxUIOp>(1);
  if (width == 8)
    return divideBytes(n, d);
  Expr log = d.like(width) - (d - 1).apply<math::CountLeadingZerosOp>();
  Expr isAboveOne = (d != 1).resize(width);
  Expr shift = log - isAboveOne;
  Expr wide = d.resize(2 * width);

  if (hasSpareBit) {
    // The factor for 1 would be 2^width: use one less, on a dividend one more.
    Expr scale = wide.like(1) << (shift.resize(2 * width) + width);
    Expr factor = ((scale - 1) / wide).resize(width) + isAboveOne;
    return multiplyHigh(n + (isAboveOne ^ 1), factor) >> shift;
  }
  Expr excess = (wide.like(1) << log.resize(2 * width)) - wide;
  Expr product = multiplyHigh(n, ((excess << width) / wide).resize(width) + 1);
  return (product + ((n - product) >> isAboveOne)) >> shift;
}

Expr subfloor::emitDivisionByScalar(Expr a, Expr b, Division division) {
  if (a.isFloat())
    return inWorkingPrecision(a, b, [](Expr x, Expr y) {
      return emitFastFloatDivision(x, x.like(y), x * (y.like(1) / y));
    });
  if (!division.isSigned)
    return applyZeroRule(divideByMultiplying(a, b, /*hasSpareBit=*/false), b,
                         division);
  Magnitudes parts(a, b);
  return applyZeroRule(
      divideByMultiplying(parts.dividend, parts.divisor, /*hasSpareBit=*/true) ^
          parts.flip,
      b, division);
}

//===----------------------------------------------------------------------===//
// Vectors on a GPU
//===----------------------------------------------------------------------===//

/// For 8 and 16 bits, where a GPU's conversions and its exact division are too
/// slow for its memory. Half a unit more of dividend keeps every quotient
/// 0.5 / |b| away from an integer, far more than the reciprocal's error.
static Expr divideApproximately(Expr a, Expr b, bool isSigned) {
  ImplicitLocOpBuilder &builder = a.getBuilder();
  auto convert = [&](Expr x) {
    Expr biased = x.resize(32, isSigned) +
                  llvm::bit_cast<int32_t>(static_cast<float>(kRoundFloat32));
    return biased.asFloat(builder.getF32Type()) - kRoundFloat32;
  };
  Expr divisor = convert(b);
  Expr half = divisor.like(0.5);
  Expr dividend =
      convert(a) + (isSigned ? half.apply<math::CopySignOp>(divisor) : half);
  Expr reciprocal = divisor.make<arith::DivFOp>(
      Value(divisor.like(1)), Value(divisor), arith::FastMathFlags::afn);
  return (dividend.apply<math::FmaOp>(reciprocal, -0.5) + kRoundFloat32)
      .getBits()
      .resize(a.getWidth());
}

Expr subfloor::emitDeviceDivision(Expr a, Expr b, Division division) {
  if (a.isFloat())
    return emitVectorDivision(a, b, division);
  if (a.getWidth() > 16)
    return emitPlainDivision(a, b, division);
  return applyZeroRule(divideApproximately(a, b, division.isSigned), b,
                       division);
}
