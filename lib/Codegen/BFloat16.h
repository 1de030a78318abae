//===- BFloat16.h - Conversions from and to bfloat16 ------------*- C++ -*-===//
//
// These use integer operations, as some CPUs' own flush subnormals to zero.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_CODEGEN_BFLOAT16_H
#define SUBFLOOR_LIB_CODEGEN_BFLOAT16_H

#include "subfloor/Exec/Expr.h"

namespace subfloor {

/// Returns null if `op` is no conversion from or to bfloat16.
mlir::Value expandBFloat16(mlir::ImplicitLocOpBuilder &builder,
                           mlir::Operation *op);

/// A vector as float32, with the even lanes ahead of the odd ones. Keeping them
/// in order would move each across the vector.
Expr widenBFloat16Pairs(Expr x);

/// The inverse, which rounds. A NaN must have a payload that fits, as do those
/// that a CPU computes from bfloat16 values.
Expr narrowBFloat16Pairs(Expr x);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_BFLOAT16_H
