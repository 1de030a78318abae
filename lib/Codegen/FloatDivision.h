//===- FloatDivision.h - Floor division of floats (D5) ----------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_FLOATDIVISION_H
#define SUBFLOOR_LIB_CODEGEN_FLOATDIVISION_H

#include "Hardware.h"

namespace subfloor {

/// For float32 and float64, right for all values.
Expr emitFloatDivision(Expr a, Expr b);

/// The same for a vector `a`, taking a short way when all lanes allow it. `b`
/// may be a scalar.
Expr emitFastFloatDivision(Expr a, Expr b, Hardware hardware);

/// A shorter way still, for float32 vectors that hold values of the 16-bit
/// `type`. The result is right once it is rounded to that.
Expr emitNarrowFloatDivision(Expr a, Expr b, mlir::Type type);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_FLOATDIVISION_H
