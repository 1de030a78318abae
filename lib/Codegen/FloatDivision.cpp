//===- FloatDivision.cpp - Floor division of floats (D5) ------------------===//
//
// Python defines `a // b` through `fmod`, which is a loop in libm and is
// miscompiled for GPUs. Here one fused multiply-add gives the exact remainder.
//
//===----------------------------------------------------------------------===//

#include "FloatDivision.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

using namespace mlir;
using namespace subfloor;

static Expr abs(Expr x) { return x.apply<math::AbsFOp>(); }
static Expr floor(Expr x) { return x.apply<math::FloorOp>(); }

/// Selecting by this needs no comparison.
static Expr hasSign(Expr x) { return x.getBits() < 0; }

/// `a - q * b`, rounded once.
static Expr getResidual(Expr a, Expr q, Expr b) {
  return (-q).apply<math::FmaOp>(b, a);
}

static unsigned getPrecision(Expr x) {
  return cast<FloatType>(x.getElementType()).getFPMantissaWidth();
}

/// 2 to the power of the significand's width plus `offset`.
static double getPrecisionLimit(Expr x, int offset) {
  return std::ldexp(1, static_cast<int>(getPrecision(x)) + offset);
}

Expr subfloor::emitFloatDivision(Expr a, Expr b) {
  Expr rounded = a / b;
  Expr dividend = abs(a), divisor = abs(b), ratio = abs(rounded);

  // Short of huge quotients, the floor of the ratio is off by at most two, and
  // both the residual and its corrections are exact.
  Expr rest = getResidual(dividend, floor(ratio), divisor);
  rest = hasSign(rest).select(rest + divisor, rest);
  rest = hasSign(rest).select(rest + divisor, rest);
  Expr less = rest - divisor;
  rest = hasSign(less).select(rest, less);
  // This spares a finite dividend the NaN of `0 * inf`.
  rest = (dividend < divisor).select(dividend, rest);
  Expr remainder = rest.apply<math::CopySignOp>(a);

  // From here on, this is Python's definition.
  Expr quotient = (a - remainder) / b;
  Expr mustStepDown = rest.apply<math::CopySignOp>(rounded) < 0;
  quotient = mustStepDown.select(quotient - 1, quotient);
  Expr result = floor(quotient);
  result = (quotient - result > 0.5).select(result + 1, result);
  result = result.apply<math::CopySignOp>(rounded);

  // With a huge quotient, the remainder is lost in each rounding above. An
  // infinite dividend makes this a NaN, and so keeps its NaN.
  Expr isHuge = a.apply<math::FmaOp>(0, ratio) >= getPrecisionLimit(a, 2);
  return (b == 0).select(rounded, isHuge.select(rounded, result));
}

/// `fast` if `isRight` in all lanes, else the exact result.
static Expr keepIfAll(Expr isRight, Expr fast, Expr a, Expr b) {
  return isRight.reduce(vector::CombiningKind::AND)
      .branch([&] { return fast; }, [&] { return emitFloatDivision(a, b); });
}

/// For a GPU: `fast`, but exact in the lanes where `guess` reaches `limit`.
static Expr settleLargeLanes(Expr a, Expr b, Expr guess, Expr fast,
                             double limit) {
  // A divisor so large that its reciprocal may be flushed reaches it too.
  int maxExponent = APFloat::semanticsMaxExponent(
      cast<FloatType>(a.getElementType()).getFloatSemantics());
  Expr size =
      abs(b).apply<math::FmaOp>(std::ldexp(limit, 2 - maxExponent), abs(guess));
  // All lanes at once would take registers, and so threads, from each block.
  auto settle = [&](int64_t i) {
    return (size[i] < limit)
        .branch([&] { return fast[i]; },
                [&] { return emitFloatDivision(a[i], b[i]); });
  };
  return (size.reduce(vector::CombiningKind::ADD) < limit)
      .branch([&] { return fast; }, [&] { return a.mapLanes(settle); });
}

Expr subfloor::emitFastFloatDivision(Expr a, Expr b, Hardware hardware) {
  Expr estimate = b.isVector() && hardware == Hardware::Generic
                      ? a / b
                      : a * emitReciprocal(b, getPrecision(b) - 1, hardware);
  b = a.like(b);
  // For small quotients Python's definition is the true floor, and this guess
  // is either that or one more.
  Expr guess = estimate.apply<math::RoundEvenOp>();
  Expr residual = getResidual(a, guess, b);
  Expr signOfDivisor = b.getBits() & a.like(-0.0).getBits();
  Expr isTooHigh =
      (residual.getBits() ^ signOfDivisor).asFloat(a.getElementType()) < 0;
  Expr fast = guess - isTooHigh.select(a.like(1), 0);

  double limit = getPrecisionLimit(a, -3);
  if (hardware == Hardware::GPU)
    return settleLargeLanes(a, b, guess, fast, limit);
  // An infinite divisor makes the residual a NaN, and so fails this test too.
  return keepIfAll(residual.apply<math::FmaOp>(0, abs(guess)) < limit, fast, a,
                   b);
}

Expr subfloor::emitNarrowFloatDivision(Expr a, Expr b, Type type) {
  // With so few bits in the operands, rounding the quotient cannot carry it to
  // an integer, or not where that shows in the narrow type. For float16 this
  // holds up to 2^14. For bfloat16 it fails only on underflow, where the
  // residual is all of `a`. Infinities make a NaN of each test.
  Expr quotient = a / b;
  Expr isRight = type.isF16()
                     ? b.apply<math::FmaOp>(0, abs(quotient)) < 0x1p14
                     : a.make<arith::CmpFOp>(arith::CmpFPredicate::ONE,
                                             Value(getResidual(a, quotient, b)),
                                             Value(a)) |
                           (a == 0);
  return keepIfAll(isRight, floor(quotient), a, b);
}
