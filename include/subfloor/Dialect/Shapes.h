//===- Shapes.h - The shapes of results -------------------------*- C++ -*-===//

#ifndef SUBFLOOR_DIALECT_SHAPES_H
#define SUBFLOOR_DIALECT_SHAPES_H

#include "subfloor/Dialect/SubfloorOps.h"

namespace subfloor {

/// Fails on a negative extent or a byte count past int64 (S3).
llvm::Error checkExtents(llvm::ArrayRef<int64_t> shape, DType dtype);

/// The shape of `lhs` and `rhs` broadcast together (D2), merged with what is
/// `declared` of it, if anything.
llvm::Expected<llvm::SmallVector<int64_t>>
getBroadcastShape(llvm::ArrayRef<int64_t> lhs, llvm::ArrayRef<int64_t> rhs,
                  std::optional<llvm::ArrayRef<int64_t>> declared = {});

/// Emits the extents of the result of `op`, along with the checks of S2 and S3.
llvm::SmallVector<mlir::OpFoldResult> emitExtents(mlir::OpBuilder &builder,
                                                  CreationOpInterface op);

/// Emits the extents of the broadcast of two tensors, with the checks of D2.
llvm::SmallVector<mlir::OpFoldResult>
emitBroadcastExtents(mlir::OpBuilder &builder, mlir::Location loc,
                     mlir::Value lhs, mlir::Value rhs,
                     mlir::RankedTensorType resultType);

} // namespace subfloor

#endif // SUBFLOOR_DIALECT_SHAPES_H
