//===- FaultyRewrites.h - Where upstream simplifies wrongly -----*- C++ -*-===//

#ifndef SUBFLOOR_LIB_TRANSFORMS_UPSTREAM_FAULTYREWRITES_H
#define SUBFLOOR_LIB_TRANSFORMS_UPSTREAM_FAULTYREWRITES_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/Operation.h"

namespace subfloor {

/// Whether `op` is elementwise on tensors, not all of which have a static
/// shape.
bool isDynamicElementwise(mlir::Operation *op);

/// Whether `op` is complex arithmetic whose folder ignores how floats behave.
bool hasInexactComplexFolder(mlir::Operation *op);

/// Whether `op` is a slice that drops some dimensions of size 1 and keeps
/// others.
bool isAmbiguousSlice(mlir::Operation *op);

/// Whether the operands of linalg `ops` that share their loops, or the sources
/// of their casts, disagree on the extent of a loop.
bool hasUnequalExtents(llvm::ArrayRef<mlir::Operation *> ops);

/// Whether neither the folder of `op` nor any of its patterns can be trusted.
bool mustStayAsItIs(mlir::Operation *op);

/// Whether the pattern with this debug name would rewrite `op` wrongly.
bool rewritesWrongly(llvm::StringRef pattern, mlir::Operation *op);

} // namespace subfloor

#endif // SUBFLOOR_LIB_TRANSFORMS_UPSTREAM_FAULTYREWRITES_H
