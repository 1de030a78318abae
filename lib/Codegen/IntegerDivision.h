//===- IntegerDivision.h - Floor division of integers (D3) ------*- C++ -*-===//
//
// A zero divisor gives an arbitrary value.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_CODEGEN_INTEGERDIVISION_H
#define SUBFLOOR_LIB_CODEGEN_INTEGERDIVISION_H

#include "Hardware.h"

namespace subfloor {

/// For two vectors.
Expr divideAsFloats(Expr a, Expr b, bool isSigned, Hardware hardware);

/// For a vector and a scalar.
Expr divideByMultiplying(Expr a, Expr b, bool isSigned);

/// Floors by way of an unsigned division, as floor(-n / d) = ~((n - 1) / d).
inline Expr divideMagnitudes(Expr a, Expr b, bool isSigned,
                             llvm::function_ref<Expr(Expr, Expr)> divide) {
  if (!isSigned)
    return divide(a, b);
  Expr sign = b.getSignMask();
  Expr flipped = a ^ sign;
  Expr flip = (flipped < sign).resize(a.getWidth(), /*isSigned=*/true);
  Expr dividend = (flipped - sign) ^ flip;
  return divide(dividend, (b ^ sign) - sign) ^ flip;
}

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_INTEGERDIVISION_H
