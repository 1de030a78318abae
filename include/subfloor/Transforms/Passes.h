//===- Passes.h - From a program to launches --------------------*- C++ -*-===//

#ifndef SUBFLOOR_TRANSFORMS_PASSES_H
#define SUBFLOOR_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace subfloor {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "subfloor/Transforms/Passes.h.inc"

} // namespace subfloor

#endif // SUBFLOOR_TRANSFORMS_PASSES_H
