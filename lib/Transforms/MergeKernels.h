//===- MergeKernels.h - One loop for related elementwise ops ----*- C++ -*-===//

#ifndef SUBFLOOR_LIB_TRANSFORMS_MERGEKERNELS_H
#define SUBFLOOR_LIB_TRANSFORMS_MERGEKERNELS_H

#include "mlir/IR/Operation.h"

namespace subfloor {

/// Merges the elementwise ops within `root` that feed each other or read the
/// same tensor, however many users and results they have. Returns whether it
/// merged any.
bool mergeKernels(mlir::Operation *root);

} // namespace subfloor

#endif // SUBFLOOR_LIB_TRANSFORMS_MERGEKERNELS_H
