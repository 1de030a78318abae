//===- Passes.h - The arithmetic of division --------------------*- C++ -*-===//

#ifndef SUBFLOOR_DIVISION_PASSES_H
#define SUBFLOOR_DIVISION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace subfloor {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "subfloor/Division/Passes.h.inc"

} // namespace subfloor

#endif // SUBFLOOR_DIVISION_PASSES_H
