//===- RuntimeCalls.h - Lowering to calls of the runtime --------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_HOST_RUNTIMECALLS_H
#define SUBFLOOR_LIB_CODEGEN_HOST_RUNTIMECALLS_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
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

  /// Lets whoever loads the program find out which GPU kernels it has.
  void defineImageHash(uint64_t hash);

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

/// Adds the lowerings of allocations, checks and `subfloor_exec` ops. They take
/// the frame from the first argument of the enclosing function. `image` holds
/// the GPU kernels, if there are any.
void populateRuntimeCallPatterns(const mlir::LLVMTypeConverter &converter,
                                 RuntimeSymbols &symbols, llvm::StringRef image,
                                 mlir::RewritePatternSet &patterns);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_HOST_RUNTIMECALLS_H
