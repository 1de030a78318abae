//===- KernelEligibility.h - Which linalg ops are kernels -------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_TRANSFORMS_KERNELELIGIBILITY_H
#define SUBFLOOR_LIB_TRANSFORMS_KERNELELIGIBILITY_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "subfloor/Dialect/DType.h"

namespace subfloor {

/// Whether `op` applies one function to the elements of strided operands, in a
/// way that can be vectorised. Only such ops become kernels.
bool canBeKernel(mlir::linalg::LinalgOp op);

/// The operands whose elements the body of `op` reads.
llvm::SmallVector<mlir::OpOperand *> getReadOperands(mlir::linalg::LinalgOp op);

/// The values other than constants that the body of `op` takes from outside.
llvm::SetVector<mlir::Value> getCaptures(mlir::linalg::LinalgOp op);

/// Whether `map` reads the same element at every point of the loops.
bool readsOneElement(mlir::AffineMap map);

} // namespace subfloor

#endif // SUBFLOOR_LIB_TRANSFORMS_KERNELELIGIBILITY_H
