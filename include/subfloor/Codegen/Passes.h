//===- Passes.h - The stages of code generation -----------------*- C++ -*-===//

#ifndef SUBFLOOR_CODEGEN_PASSES_H
#define SUBFLOOR_CODEGEN_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace subfloor {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "subfloor/Codegen/Passes.h.inc"

} // namespace subfloor

#endif // SUBFLOOR_CODEGEN_PASSES_H
