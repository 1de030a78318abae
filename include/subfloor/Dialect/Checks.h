//===- Checks.h - Errors, found early or checked at run time ----*- C++ -*-===//

#ifndef SUBFLOOR_DIALECT_CHECKS_H
#define SUBFLOOR_DIALECT_CHECKS_H

#include "mlir/IR/Builders.h"
#include "subfloor-c/Runtime.h"
#include "llvm/Support/Error.h"

namespace subfloor {

inline constexpr llvm::StringLiteral kZeroDivisorDetail =
    "an integer divisor is 0; use on_zero(zero) to get 0 instead";

/// An error that is known before the program runs.
llvm::Error makeError(SubfloorStatus status, const llvm::Twine &detail);

/// Emits a `subfloor.check` of `condition`, unless that is known to hold.
void emitCheck(mlir::OpBuilder &builder, mlir::Location loc,
               mlir::Value condition, SubfloorStatus status,
               const llvm::Twine &detail);

/// Emits checks that each `?` of `tensor` equals `extent`.
void emitExtentChecks(mlir::OpBuilder &builder, mlir::Location loc,
                      mlir::Value tensor, int64_t extent,
                      const llvm::Twine &detail);

} // namespace subfloor

#endif // SUBFLOOR_DIALECT_CHECKS_H
