//===- FloorDivision.cpp - Choosing how to divide (D3 to D5) --------------===//

#include "FloorDivision.h"

#include "BFloat16.h"
#include "FloatDivision.h"
#include "IntegerDivision.h"

using namespace mlir;
using namespace subfloor;

/// Computes in float32 for the narrower floats, and rounds once (D5).
static Expr inWorkingPrecision(Expr a, Expr b, Hardware hardware,
                               function_ref<Expr(Expr, Expr)> divide) {
  Type type = a.getElementType();
  Type working = a.getWidth() < 32 ? a.getBuilder().getF32Type() : type;
  bool inPairs = type.isBF16() && a.isVector() && hardware != Hardware::GPU;
  auto widen = [&](Expr x) {
    return inPairs && x.isVector() ? widenBFloat16Pairs(x) : x.toFloat(working);
  };
  Expr dividend = widen(a);
  Expr quotient = divide(dividend, widen(b));
  return inPairs ? narrowBFloat16Pairs(quotient) : quotient.toFloat(type);
}

static Expr applyZeroRule(Expr quotient, Expr b, Division division) {
  if (division.zeroIsError)
    return quotient;
  return quotient & (b != 0).resize(b.getWidth(), /*isSigned=*/true);
}

Expr subfloor::emitPlainDivision(Expr a, Expr b, Division division) {
  if (a.isFloat())
    return inWorkingPrecision(a, b, Hardware::Generic, emitFloatDivision);
  auto divide = [](Expr n, Expr d) { return n / d.apply<arith::MaxUIOp>(1); };
  return applyZeroRule(divideMagnitudes(a, b, division.isSigned, divide), b,
                       division);
}

Expr subfloor::emitVectorDivision(Expr a, Expr b, Division division,
                                  Hardware hardware) {
  // A thread of a GPU has too few elements to repay work on the divisor alone.
  if (hardware == Hardware::GPU)
    b = a.like(b);
  if (a.isFloat())
    return inWorkingPrecision(a, b, hardware, [&](Expr x, Expr y) {
      // Only AVX-512 with one divisor, and a GPU, are quicker by a reciprocal.
      bool divides = hardware == Hardware::Generic ||
                     (hardware == Hardware::AVX512 && b.isVector());
      if (a.getWidth() == 16 && divides)
        return emitNarrowFloatDivision(x, x.like(y), a.getElementType());
      return emitFastFloatDivision(x, y, hardware);
    });

  return applyZeroRule(b.isVector()
                           ? divideAsFloats(a, b, division.isSigned, hardware)
                           : divideByMultiplying(a, b, division.isSigned),
                       b, division);
}
