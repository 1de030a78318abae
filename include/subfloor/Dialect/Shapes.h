//===- Shapes.h - The shapes of results -------------------------*- C++ -*-===//

#ifndef SUBFLOOR_DIALECT_SHAPES_H
#define SUBFLOOR_DIALECT_SHAPES_H

#include "subfloor/Dialect/SubfloorOps.h"

namespace subfloor {

/// Fails on a negative extent or a byte count past int64 (S3).
llvm::Error checkExtents(llvm::ArrayRef<int64_t> shape, DType dtype);

/// The shape of a tensor. A scalar has that of rank 0 (D9).
llvm::ArrayRef<int64_t> getShapeOf(mlir::Value value);

/// The shape of `lhs` and `rhs` broadcast together (D2), merged with what is
/// `declared` of it, if anything.
llvm::Expected<llvm::SmallVector<int64_t>>
getBroadcastShape(llvm::ArrayRef<int64_t> lhs, llvm::ArrayRef<int64_t> rhs,
                  std::optional<llvm::ArrayRef<int64_t>> declared = {});

/// Emits the extents of the result of `op`, along with the checks of S2 and S3.
llvm::SmallVector<mlir::OpFoldResult> emitExtents(mlir::OpBuilder &builder,
                                                  CreationOpInterface op);

/// Whether `op` means the same once it reads its operands before the casts that
/// erased extents. It does not if a `?` that may not stretch turns into a 1.
bool canAbsorbCasts(DivisionOpInterface op);

/// The shape of the results as far as the operands tell it, or the mismatch.
llvm::Expected<llvm::SmallVector<int64_t>>
getKnownShape(DivisionOpInterface op);

/// Emits the extents of the results of `op`, along with the checks of D2 and
/// D10. `lhs` and `rhs` stand for its operands.
llvm::SmallVector<mlir::OpFoldResult> emitExtents(mlir::OpBuilder &builder,
                                                  DivisionOpInterface op,
                                                  mlir::Value lhs,
                                                  mlir::Value rhs);

} // namespace subfloor

#endif // SUBFLOOR_DIALECT_SHAPES_H
