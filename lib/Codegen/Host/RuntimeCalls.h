//===- RuntimeCalls.h - Lowering to calls of the runtime --------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_HOST_RUNTIMECALLS_H
#define SUBFLOOR_LIB_CODEGEN_HOST_RUNTIMECALLS_H

#include "RuntimeSymbols.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace subfloor {

/// Adds the lowerings of allocations, checks and launches. They take the frame
/// from the first argument of the enclosing function, and find kernels in
/// `kernels`.
void populateRuntimeCallPatterns(const mlir::LLVMTypeConverter &converter,
                                 RuntimeSymbols &symbols,
                                 const mlir::SymbolTable &kernels,
                                 mlir::RewritePatternSet &patterns);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_HOST_RUNTIMECALLS_H
