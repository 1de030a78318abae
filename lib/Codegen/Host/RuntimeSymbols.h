//===- RuntimeSymbols.h - The runtime's functions ---------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_HOST_RUNTIMESYMBOLS_H
#define SUBFLOOR_LIB_CODEGEN_HOST_RUNTIMESYMBOLS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace subfloor {

/// Declares the functions of subfloor/Runtime/ABI.h, and the constants that
/// they are passed, each once.
class RuntimeSymbols {
public:
  explicit RuntimeSymbols(mlir::ModuleOp module) : module(module) {}

  /// The address of constant bytes, which are followed by a zero.
  mlir::Value getBytes(mlir::ImplicitLocOpBuilder &builder,
                       llvm::StringRef bytes);

  /// The same for the bytes of an array.
  template <typename T>
  mlir::Value getArray(mlir::ImplicitLocOpBuilder &builder,
                       llvm::ArrayRef<T> array) {
    return getBytes(builder, {reinterpret_cast<const char *>(array.data()),
                              array.size() * sizeof(T)});
  }

  /// Calls a function whose signature follows from the arguments. A null
  /// `resultType` stands for void.
  mlir::Value call(mlir::ImplicitLocOpBuilder &builder, llvm::StringRef name,
                   mlir::Type resultType, mlir::ValueRange fixed,
                   std::optional<mlir::ValueRange> variable = std::nullopt);

private:
  mlir::ModuleOp module;
  llvm::DenseMap<mlir::StringAttr, mlir::LLVM::GlobalOp> constants;
  llvm::StringMap<mlir::LLVM::LLVMFuncOp> functions;
};

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_HOST_RUNTIMESYMBOLS_H
