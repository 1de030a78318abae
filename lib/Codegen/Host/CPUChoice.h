//===- CPUChoice.h - Running only what this CPU can -------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_HOST_CPUCHOICE_H
#define SUBFLOOR_LIB_CODEGEN_HOST_CPUCHOICE_H

#include "RuntimeSymbols.h"

namespace subfloor {

/// Records which CPU each function of a lowered module is for, and makes each
/// entry ask the runtime which of them it can run. That replaces the
/// `subfloor_exec.versions` ops. The options are those of the pass.
mlir::LogicalResult lowerCPUChoice(mlir::ModuleOp module,
                                   llvm::StringRef triple, llvm::StringRef cpu,
                                   RuntimeSymbols &runtime);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_HOST_CPUCHOICE_H
