//===- Passes.h - The stages of code generation -----------------*- C++ -*-===//

#ifndef SUBFLOOR_CODEGEN_PASSES_H
#define SUBFLOOR_CODEGEN_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace subfloor {

/// An attribute of LLVM functions that are vector code already, and need no
/// more optimisation.
inline constexpr llvm::StringLiteral kVectorCodeAttribute =
    "subfloor-vector-code";

/// Names the data that holds a program's GPU kernels.
inline constexpr llvm::StringLiteral kImageSymbol = "__subfloor_image";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "subfloor/Codegen/Passes.h.inc"

} // namespace subfloor

#endif // SUBFLOOR_CODEGEN_PASSES_H
