//===- Passes.h - Around faults of upstream ---------------------*- C++ -*-===//

#ifndef SUBFLOOR_TRANSFORMS_UPSTREAM_PASSES_H
#define SUBFLOOR_TRANSFORMS_UPSTREAM_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace subfloor {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "subfloor/Transforms/Upstream/Passes.h.inc"

/// Makes the name `canonicalize` run `subfloor-canonicalize` in this process,
/// with the options of upstream's pass.
void replaceUpstreamCanonicalizer();

} // namespace subfloor

#endif // SUBFLOOR_TRANSFORMS_UPSTREAM_PASSES_H
