//===- Placement.h - Which side works on a buffer ---------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_TRANSFORMS_PLACEMENT_H
#define SUBFLOOR_LIB_TRANSFORMS_PLACEMENT_H

#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "subfloor/Exec/ExecOps.h"

namespace subfloor {

/// Calls `visit` for each function of `module` that has a body, with the entry
/// whose body it is, or null.
void forEachFunction(
    mlir::ModuleOp module,
    llvm::function_ref<void(mlir::func::FuncOp, exec::EntryOp)> visit);

/// The allocations that become results of `entry`, each with the index of the
/// first result that it becomes. `entry` may be null.
llvm::MapVector<exec::AllocOp, unsigned>
findResultAllocations(mlir::func::FuncOp function, exec::EntryOp entry);

Place getResultPlace(exec::EntryOp entry, unsigned index);

/// The ops that write to `buffer`, or to another view of its memory.
llvm::SmallVector<mlir::Operation *>
getWriters(mlir::Value buffer, const mlir::BufferViewFlowAnalysis &flow);

/// Whether `value` could be a shape, or a step towards one (P3).
bool isShapeLike(mlir::Value value);

} // namespace subfloor

#endif // SUBFLOOR_LIB_TRANSFORMS_PLACEMENT_H
