//===- DivideAsFloats.cpp - Integer vectors divide as floats --------------===//
//
// Much of this rests on one fact: adding 1.5 * 2^(p-1) to a float with a p-bit
// significand rounds it to an integer, and leaves that integer, in two's
// complement, in the low bits. Unlike a conversion, this is never poison, and
// it wraps as `MIN // -1` must.
//
//===----------------------------------------------------------------------===//

#include "IntegerDivision.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

using namespace mlir;
using namespace subfloor;

constexpr double kRoundFloat32 = 0x1.8p23, kRoundFloat64 = 0x1.8p52;

/// The bits of `constant` as a float of `width` bits.
static int64_t getBits(double constant, unsigned width) {
  return width == 64 ? llvm::bit_cast<int64_t>(constant)
                     : llvm::bit_cast<int32_t>(static_cast<float>(constant));
}

//===----------------------------------------------------------------------===//
// 8 and 16 bits
//===----------------------------------------------------------------------===//

namespace {

/// Where an element lies in a 32-bit word. It is taken from there, as moving it
/// across the vector costs more.
struct Field {
  unsigned width, shift;
  bool isSigned;

  int64_t getMask() const { return (int64_t{1} << width) - 1; }

  /// The element as a float, times a power of two that is the same for all.
  Expr getScaled(Expr words) const {
    unsigned top = 32 - width;
    Expr scaled = isSigned       ? (words << (top - shift)) & (getMask() << top)
                  : shift == top ? words >> top
                                 : words & (getMask() << shift);
    return scaled.toFloat(words.getBuilder().getF32Type(), /*isSigned=*/true);
  }

  /// The element plus `offset`. It is put in the significand of a power of
  /// two, which needs no conversion instruction.
  Expr getExact(Expr words, Hardware hardware, double offset = 0) const {
    Type f32 = words.getBuilder().getF32Type();
    int64_t signBit = isSigned ? 1 << (width - 1) : 0;
    if (hardware == Hardware::GPU) {
      Expr elements = words.regroup(width) ^ signBit;
      Expr power = words.like(getBits(0x1p23, 32)).regroup(width);
      SmallVector<int64_t> mask;
      for (unsigned i = 0; i < power.getLanes(); ++i)
        mask.push_back(i + (i * width % 32 ? power.getLanes() : shift / width));
      return words.make<vector::ShuffleOp>(Value(elements), Value(power), mask)
                 .regroup(32)
                 .asFloat(f32) -
             (0x1p23 + static_cast<double>(signBit) - offset);
    }
    unsigned place = shift % 16;
    double bias = std::ldexp(1, static_cast<int>(23 - place)) +
                  static_cast<double>(signBit);
    Expr element = (words >> (shift - place)) & (getMask() << place);
    return (element ^ getBits(bias, 32)).asFloat(f32) - (bias - offset);
  }
};

} // namespace

/// A quotient that is no integer is at least 1 / |b| away from one, and
/// rounding to float32 cannot bridge that.
static Expr divideExactly(Expr a, Expr b, Field field) {
  Expr dividend = field.getScaled(a);
  return (dividend / field.getScaled(b)).apply<math::FloorOp>();
}

/// Half a unit more of dividend keeps every quotient 0.5 / |b| away from an
/// integer, which is more than the reciprocal's error.
static Expr divideApproximately(Expr a, Expr b, Field field,
                                Hardware hardware) {
  Expr reciprocal =
      emitReciprocal(field.getExact(b, hardware), field.width + 3, hardware);
  if (!field.isSigned)
    return field.getExact(a, hardware, 0.5)
        .apply<math::FmaOp>(reciprocal, -0.5);
  Expr offset = reciprocal.apply<math::AbsFOp>().apply<math::FmaOp>(0.5, -0.5);
  return field.getExact(a, hardware).apply<math::FmaOp>(reciprocal, offset);
}

static Expr divideInWords(Expr a, Expr b, bool isSigned, Hardware hardware) {
  unsigned width = a.getWidth();
  // With too few lanes to fill a word, each gets a word of its own.
  bool isPacked = a.getLanes() * width >= 32;
  Expr aWords = isPacked ? a.regroup(32) : a.resize(32);
  Expr bWords = isPacked ? b.regroup(32) : b.resize(32);
  Expr result = aWords.like(0);
  for (Field field{width, 0, isSigned}; field.shift < (isPacked ? 32 : width);
       field.shift += width) {
    Expr quotient = hardware == Hardware::Generic
                        ? divideExactly(aWords, bWords, field)
                        : divideApproximately(aWords, bWords, field, hardware);
    Expr element = (quotient + kRoundFloat32).getBits() & field.getMask();
    result = result | (element << field.shift);
  }
  return isPacked ? result.regroup(width) : result.resize(width);
}

//===----------------------------------------------------------------------===//
// 32 and 64 bits
//===----------------------------------------------------------------------===//

/// With floats of the same width. Estimates the quotient in two halves, to
/// within little more than 0.5, and lets the sign of the integer remainder
/// settle it.
static Expr divideInHalves(Expr a, Expr b, bool isSigned, Hardware hardware) {
  ImplicitLocOpBuilder &builder = a.getBuilder();
  unsigned width = a.getWidth(), half = width / 2;
  Type type = width == 64 ? builder.getF64Type() : builder.getF32Type();
  double round = width == 64 ? kRoundFloat64 : kRoundFloat32;
  double scale = std::ldexp(1, static_cast<int>(half));

  // The halves of an integer as exact floats, each plus a bias.
  double lowBias = round / 1.5;
  double highBias = (lowBias + (isSigned ? scale / 2 : 0)) * scale;
  int64_t lowMask = (int64_t{1} << half) - 1;
  auto getHigh = [&](Expr x) {
    return ((x >> half) ^ getBits(highBias, width)).asFloat(type);
  };
  auto getLow = [&](Expr x) {
    return ((x & lowMask) | getBits(lowBias, width)).asFloat(type);
  };
  // Of all the conversions, only that of int32 is an instruction on every CPU.
  bool converts = hardware != Hardware::Generic || (isSigned && width == 32);
  Expr divisor = converts ? b.toFloat(type, isSigned) : [&] {
    Expr high = getHigh(b) - (highBias + lowBias);
    return high + getLow(b);
  }();
  Expr reciprocal = emitReciprocal(divisor, half + 4, hardware);

  // The offset cancels the bits of `round` when the halves are joined.
  int64_t offset = (-getBits(round, width) >> half) & lowMask;
  double roundHigh = (round + static_cast<double>(offset)) * scale;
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
    Expr sign = b.getSignMask();
    return guess + ((remainder ^ sign) < sign).resize(width, /*isSigned=*/true);
  }
  // With a huge divisor, the remainder of a guess of 1 can overflow.
  return a.isBelow(b).select(a.like(0), guess - (remainder >> (width - 1)));
}

/// For 32 bits, where rounding to float64 does no harm either.
static Expr divideAsDoubles(Expr a, Expr b, bool isSigned) {
  Type f64 = a.getBuilder().getF64Type();
  Expr dividend = a.toFloat(f64, isSigned);
  Expr quotient = (dividend / b.toFloat(f64, isSigned)).apply<math::FloorOp>();
  return (quotient + kRoundFloat64).getBits().resize(32);
}

Expr subfloor::divideAsFloats(Expr a, Expr b, bool isSigned,
                              Hardware hardware) {
  if (a.getWidth() < 32)
    return divideInWords(a, b, isSigned, hardware);
  if (a.getWidth() == 64 || a.getLanes() < 16 || hardware != Hardware::Generic)
    return divideInHalves(a, b, isSigned, hardware);
  // One way waits for the divider and the other for the rest, so take both.
  auto [aFirst, aSecond] = a.split();
  auto [bFirst, bSecond] = b.split();
  Expr first = divideAsDoubles(aFirst, bFirst, isSigned);
  return first.append(divideInHalves(aSecond, bSecond, isSigned, hardware));
}
