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

#include <cmath>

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

/// The same bits as a vector of wider or narrower integers.
static Expr regroup(Expr x, unsigned width) {
  int64_t bits = cast<VectorType>(x.getType()).getNumElements() * x.getWidth();
  return x.make<vector::BitCastOp>(
      VectorType::get(bits / width, x.getBuilder().getIntegerType(width)),
      Value(x));
}

/// For 8 and 16 bits. A quotient that is no integer is at least 1 / |b| away
/// from one, and rounding to float32 cannot bridge that.
static Expr divideAsFloats(Expr a, Expr b, bool isSigned) {
  // Elements are taken from their places in 32-bit words, as moving them across
  // the vector costs more. Scaling both operands alike does no harm.
  unsigned width = a.getWidth(), top = 32 - width;
  int64_t mask = (int64_t{1} << width) - 1;
  Expr aWords = regroup(a, 32), bWords = regroup(b, 32);
  Expr result = aWords.like(0);
  for (unsigned shift = 0; shift < 32; shift += width) {
    auto convert = [&](Expr words) {
      Expr scaled = isSigned       ? (words << (top - shift)) & (mask << top)
                    : shift == top ? words >> top
                                   : words & (mask << shift);
      return scaled.toFloat(a.getBuilder().getF32Type(), /*isSigned=*/true);
    };
    Expr dividend = convert(aWords);
    Expr quotient = (dividend / convert(bWords)).apply<math::FloorOp>();
    result = result | (((quotient + kRoundFloat32).getBits() & mask) << shift);
  }
  return regroup(result, width);
}

/// For 32 and 64 bits, with floats of the same width. Estimates the quotient in
/// two halves, to within little more than 0.5, and lets the sign of the integer
/// remainder settle it.
static Expr divideInHalves(Expr a, Expr b, bool isSigned) {
  ImplicitLocOpBuilder &builder = a.getBuilder();
  unsigned half = a.getWidth() / 2;
  Type type = half == 32 ? builder.getF64Type() : builder.getF32Type();
  double round = half == 32 ? kRoundFloat64 : kRoundFloat32;
  double scale = std::ldexp(1, static_cast<int>(half));
  auto getBits = [&](double constant) -> int64_t {
    return half == 32 ? llvm::bit_cast<int64_t>(constant)
                      : llvm::bit_cast<int32_t>(static_cast<float>(constant));
  };

  // The halves of an integer as exact floats, each plus a bias.
  double lowBias = round / 1.5;
  double highBias = (lowBias + (isSigned ? scale / 2 : 0)) * scale;
  int64_t lowMask = (int64_t{1} << half) - 1;
  auto getHigh = [&](Expr x) {
    return ((x >> half) ^ getBits(highBias)).asFloat(type);
  };
  auto getLow = [&](Expr x) {
    return ((x & lowMask) | getBits(lowBias)).asFloat(type);
  };
  // Of all the conversions, only this one is an instruction on every CPU.
  Expr divisor = isSigned && half == 16 ? b.toFloat(type, isSigned) : [&] {
    Expr high = getHigh(b) - (highBias + lowBias);
    return high + getLow(b);
  }();
  Expr reciprocal = divisor.like(1) / divisor;

  // The offset cancels the bits of `round` when the halves are joined.
  double roundHigh =
      (round + static_cast<double>((-getBits(round) >> half) & lowMask)) *
      scale;
  Expr aHigh = getHigh(a) - highBias;
  Expr high = aHigh.apply<math::FmaOp>(reciprocal, roundHigh);
  // Unless the high half of the quotient is zero the divisor is small, and so
  // exact. Either way `rest` is rounded just once.
  Expr rest = (high.like(roundHigh) - high).apply<math::FmaOp>(divisor, aHigh);
  rest = rest + (getLow(a) - lowBias);
  Expr low = rest.apply<math::FmaOp>(reciprocal, round);
  Expr guess = (high.getBits() << half) + low.getBits();

  Expr remainder = a - guess * b;
  if (isSigned) {
    Expr sign = getSignMask(b);
    return guess +
           ((remainder ^ sign) < sign).resize(2 * half, /*isSigned=*/true);
  }
  // With a huge divisor, the remainder of a guess of 1 can overflow.
  return a.isBelow(b).select(a.like(0), guess - (remainder >> (2 * half - 1)));
}

Expr subfloor::emitVectorDivision(Expr a, Expr b, Division division) {
  if (a.isFloat())
    return inWorkingPrecision(a, b, [](Expr x, Expr y) {
      return emitFastFloatDivision(x, y, x / y);
    });
  return applyZeroRule(a.getWidth() > 16
                           ? divideInHalves(a, b, division.isSigned)
                           : divideAsFloats(a, b, division.isSigned),
                       b, division);
}

//===----------------------------------------------------------------------===//
// A vector and a scalar on a CPU
//===----------------------------------------------------------------------===//

/// The upper half of the unsigned product of a vector and a scalar.
static Expr multiplyHigh(Expr x, Expr factor) {
  unsigned width = x.getWidth();
  if (width == 16)
    return (x.resize(2 * width) * x.like(factor).resize(2 * width) >> width)
        .resize(width);
  // Vector units multiply 32 bits by 32.
  constexpr int64_t kLow = 0xFFFFFFFF;
  if (width == 32) {
    Expr pairs = regroup(x, 64);
    Expr wide = pairs.like(factor.resize(64)) & kLow;
    Expr even = (pairs & kLow) * wide >> 32;
    return regroup(even | (((pairs >> 32) * wide) & ~kLow), 32);
  }
  Expr xLow = x & kLow, xHigh = x >> 32;
  Expr low = x.like(factor) & kLow, high = x.like(factor >> 32) & kLow;
  Expr middle = xHigh * low + (xLow * low >> 32);
  return xHigh * high + (middle >> 32) +
         ((xLow * high + (middle & kLow)) >> 32);
}

/// There is no multiplication of bytes, so take them in pairs. For 8-bit n and
/// d, n / d = (n + 1) * (65535 / d) >> 16.
static Expr divideBytes(Expr n, Expr d) {
  Expr pairs = regroup(n, 16);
  Expr wide = d.resize(16);
  Expr factor = wide.like(0xFFFF) / wide;
  Expr even = multiplyHigh((pairs & 0xFF) + 1, factor);
  Expr odd = multiplyHigh((pairs >> 8) + 1, factor);
  return regroup(even | (odd << 8), 8);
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
