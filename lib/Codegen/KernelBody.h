//===- KernelBody.h - What the CPU and GPU kernels share --------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_KERNELBODY_H
#define SUBFLOOR_LIB_CODEGEN_KERNELBODY_H

#include "FloorDivision.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "subfloor/Dialect/DType.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Runtime/ABI.h"

namespace subfloor {

Division describeDivision(exec::FloorDivOp op);

/// A function on elements, and how a launch feeds it. Inputs precede outputs.
struct KernelSource {
  mlir::func::FuncOp function;
  llvm::SmallVector<mlir::Type> types;
  llvm::SmallVector<runtime::OperandKind> kinds;

  unsigned getNumInputs() { return function.getNumArguments(); }
  bool hasDivisor() const {
    return llvm::is_contained(kinds, runtime::OperandKind::Divisor);
  }
  /// Whether a kernel reads `operand` for each lane, or once.
  bool varies(unsigned operand, bool isUniform) const {
    return kinds[operand] >= runtime::OperandKind::Array &&
           !(isUniform && kinds[operand] == runtime::OperandKind::Divisor);
  }
  /// The sizes of the smallest and the largest element of any array.
  std::pair<unsigned, unsigned> getElementSizes() const;
};

/// The generated functions that take the place of a kernel.
struct GeneratedKernel {
  mlir::SymbolRefAttr main, wide, uniform;
  unsigned lanes;
};

/// Calls `generate` once for each distinct kernel, updates the launches, and
/// erases the functions on elements. With `byRank`, launches of different rank
/// count as distinct.
void generateKernels(
    mlir::ModuleOp module, bool byRank,
    llvm::function_ref<GeneratedKernel(KernelSource &, unsigned rank,
                                       const std::string &name)>
        generate);

/// The vector in which `lanes` elements lie in memory.
mlir::VectorType getStorageType(mlir::Type element, unsigned lanes);

/// From a storage vector to the lanes that a kernel body computes with.
mlir::Value fromStorage(mlir::ImplicitLocOpBuilder &builder,
                        mlir::Value storage, mlir::Type element);

/// From the storage vector of one element to a scalar.
mlir::Value scalarFromStorage(mlir::ImplicitLocOpBuilder &builder,
                              mlir::Value storage, mlir::Type element);

/// From a scalar or from lanes to the storage vector.
mlir::Value toStorage(mlir::ImplicitLocOpBuilder &builder, mlir::Value value,
                      mlir::Type element, unsigned lanes);

struct KernelStep {
  /// Storage vectors.
  llvm::SmallVector<mlir::Value> outputs;
  /// For each check, an `i1` or a vector of them that is set where it failed.
  llvm::SmallVector<mlir::Value> failures;
};

/// Emits `function` on `lanes` elements at once. An input that is a scalar is
/// the same in all lanes, and what depends only on such goes to `hoisted`.
KernelStep emitKernelStep(mlir::func::FuncOp function, mlir::ValueRange inputs,
                          unsigned lanes, Hardware hardware,
                          mlir::ImplicitLocOpBuilder &hoisted,
                          mlir::ImplicitLocOpBuilder &body);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_KERNELBODY_H
