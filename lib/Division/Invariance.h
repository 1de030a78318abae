//===- Invariance.h - Divisors that a loop keeps ----------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_DIVISION_INVARIANCE_H
#define SUBFLOOR_LIB_DIVISION_INVARIANCE_H

#include "subfloor/Exec/ExecOps.h"

namespace subfloor {

/// The scalar that `vector` holds in every lane, by a `vector.broadcast`, or
/// else `vector` itself.
mlir::Value lookThroughBroadcasts(mlir::Value vector);

/// Whether `divisor` could be computed once, outside a loop around `user`.
bool isInvariant(mlir::Value divisor, mlir::Operation *user);

/// What `--subfloor-prepare-divisors` does, within `root`. With `wordsOnly` it
/// prepares only constants, and integers of 32 and 64 bits.
void prepareDivisors(mlir::Operation *root, bool wordsOnly = false);

} // namespace subfloor

#endif // SUBFLOOR_LIB_DIVISION_INVARIANCE_H
