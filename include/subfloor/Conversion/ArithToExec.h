//===- ArithToExec.h - Upstream's divisions as ours -------------*- C++ -*-===//

#ifndef SUBFLOOR_CONVERSION_ARITHTOEXEC_H
#define SUBFLOOR_CONVERSION_ARITHTOEXEC_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace subfloor {

/// Whether `subfloor_exec.divmod` has the type of the `arith` division `op`.
bool canConvertToExec(mlir::Operation *op);

/// Replaces the divisions and remainders of `arith` within `root` that `filter`
/// accepts, by `subfloor_exec.divmod`. With `checkDivisors`, dividing a scalar
/// by zero becomes an error. A vector is not checked, as its lanes may be
/// padding.
void convertArithDivisions(mlir::Operation *root, bool checkDivisors,
                           llvm::function_ref<bool(mlir::Operation *)> filter);

} // namespace subfloor

#endif // SUBFLOOR_CONVERSION_ARITHTOEXEC_H
