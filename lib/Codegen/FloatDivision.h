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

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_FLOATDIVISION_H
