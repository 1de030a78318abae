//===- Safepoints.h - Where a running program can be stopped ----*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_HOST_SAFEPOINTS_H
#define SUBFLOOR_LIB_CODEGEN_HOST_SAFEPOINTS_H

#include "RuntimeSymbols.h"

namespace subfloor {

/// Makes the program's functions check the stack as they start, and makes their
/// loops poll for an interrupt. The functions must take the frame as their
/// first argument, and their loops must be branches.
void insertSafepoints(mlir::ModuleOp module, RuntimeSymbols &symbols);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_HOST_SAFEPOINTS_H
