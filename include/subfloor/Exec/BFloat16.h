//===- BFloat16.h - Conversions from and to bfloat16 ------------*- C++ -*-===//
//
// These use integer operations, as some CPUs' own flush subnormals to zero.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_EXEC_BFLOAT16_H
#define SUBFLOOR_EXEC_BFLOAT16_H

#include "subfloor/Exec/Expr.h"

namespace subfloor {

/// A bfloat16 as a float32.
Expr widenBFloat16(Expr x);

/// Narrows a float64 so that a later rounding to 16 bits is as good as the only
/// one: toward zero, with the last bit set if anything was lost.
Expr roundToOddFloat32(Expr x);

/// Rounds a float32 or a float64 to the nearest bfloat16, with ties to even.
Expr roundToBFloat16(Expr x);

/// The same for an integer of up to 64 bits.
Expr roundToBFloat16(Expr x, bool isSigned);

/// A vector as float32, with the even lanes ahead of the odd ones. Keeping them
/// in order would move each across the vector.
Expr widenBFloat16Pairs(Expr x);

/// The inverse, which rounds. A NaN must have a payload that fits, as do those
/// that a CPU computes from bfloat16 values.
Expr narrowBFloat16Pairs(Expr x);

} // namespace subfloor

#endif // SUBFLOOR_EXEC_BFLOAT16_H
