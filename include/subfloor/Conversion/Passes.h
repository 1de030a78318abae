//===- Passes.h - From the dialect to linalg --------------------*- C++ -*-===//

#ifndef SUBFLOOR_CONVERSION_PASSES_H
#define SUBFLOOR_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class TypeConverter;
} // namespace mlir

namespace subfloor {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "subfloor/Conversion/Passes.h.inc"

/// Adds the conversion of `si` and `ui` scalars and tensors to signless ones.
void populateSignlessTypeConversions(mlir::TypeConverter &converter);

/// Adds the patterns of `--convert-subfloor-to-linalg`. `converter` must make
/// integers signless.
void populateSubfloorToLinalgPatterns(const mlir::TypeConverter &converter,
                                      mlir::RewritePatternSet &patterns);

} // namespace subfloor

#endif // SUBFLOOR_CONVERSION_PASSES_H
