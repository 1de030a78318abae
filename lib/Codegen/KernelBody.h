//===- KernelBody.h - What the CPU and GPU kernels share --------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_KERNELBODY_H
#define SUBFLOOR_LIB_CODEGEN_KERNELBODY_H

#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Exec/Expr.h"

namespace subfloor {

/// The operands of a kernel: its inputs, and then its outputs.
struct KernelOperands {
  explicit KernelOperands(exec::KernelOp kernel);

  bool isArray(unsigned operand) const {
    return kinds[operand] >= exec::InputKind::Array;
  }
  bool hasDivisor() const {
    return llvm::is_contained(kinds, exec::InputKind::Divisor);
  }
  /// Whether a kernel reads `operand` for each lane, or once.
  bool varies(unsigned operand, bool isUniform) const {
    return isArray(operand) &&
           !(isUniform && kinds[operand] == exec::InputKind::Divisor);
  }
  /// The sizes of the smallest and the largest element of any array.
  std::pair<unsigned, unsigned> getElementSizes() const;

  unsigned numInputs;
  llvm::SmallVector<mlir::Type> types;
  llvm::SmallVector<exec::InputKind> kinds;
};

/// The generated functions that take the place of a kernel's body.
struct GeneratedCode {
  unsigned lanes;
  mlir::SymbolRefAttr general, uniform, narrow;
  mlir::SymbolRefAttr gathering = {}, transposing = {}, columnwise = {};
};

/// Replaces the body of each kernel for that side by what `generate` makes of
/// it. The names of the new functions should start with `name`.
void generateKernels(
    mlir::ModuleOp module, bool onDevice,
    llvm::function_ref<GeneratedCode(exec::KernelOp, const std::string &name)>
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
  /// For each check, an integer or a vector of them that is zero where it
  /// fails.
  llvm::SmallVector<mlir::Value> conditions;
};

/// Emits the body of `kernel` on `lanes` elements at once. An input that is a
/// scalar is the same in all lanes, and what depends only on such goes to
/// `hoisted`.
KernelStep emitKernelStep(exec::KernelOp kernel, mlir::ValueRange inputs,
                          unsigned lanes, mlir::ImplicitLocOpBuilder &hoisted,
                          mlir::ImplicitLocOpBuilder &body);

/// Whether a scalar `condition`, or any lane of a vector, is zero.
Expr isAnyZero(Expr condition);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_KERNELBODY_H
