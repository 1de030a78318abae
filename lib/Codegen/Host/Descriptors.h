//===- Descriptors.h - Entries and kernels in LLVM --------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_HOST_DESCRIPTORS_H
#define SUBFLOOR_LIB_CODEGEN_HOST_DESCRIPTORS_H

#include "RuntimeSymbols.h"
#include "subfloor/Exec/ExecOps.h"

namespace subfloor {

/// The symbol of the `runtime::Kernel` that describes a kernel.
std::string getDescriptorName(llvm::StringRef kernel);

/// Its address, for the kernel called `name`.
mlir::Value getDescriptor(mlir::ImplicitLocOpBuilder &builder,
                          llvm::StringRef name);

/// Replaces each kernel by its descriptor, each entry by a `SubfloorEntry`, and
/// the GPU's binary by constant data.
void lowerEntriesAndKernels(mlir::ModuleOp module, RuntimeSymbols &runtime);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_HOST_DESCRIPTORS_H
