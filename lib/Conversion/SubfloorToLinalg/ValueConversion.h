//===- ValueConversion.h - V1 to V5 at run time -----------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CONVERSION_SUBFLOORTOLINALG_VALUECONVERSION_H
#define SUBFLOOR_LIB_CONVERSION_SUBFLOORTOLINALG_VALUECONVERSION_H

#include "subfloor/Dialect/DType.h"
#include "subfloor/Exec/Expr.h"

namespace subfloor {

/// Emits a check of `condition`, and returns the value to go on with.
using RequireFn = llvm::function_ref<mlir::Value(
    mlir::Value value, mlir::Value condition, const std::string &detail)>;

/// Emits what `Scalar::convertTo` computes, on a signless scalar.
mlir::Value emitValueConversion(Expr value, DType from, DType to,
                                RequireFn require);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CONVERSION_SUBFLOORTOLINALG_VALUECONVERSION_H
