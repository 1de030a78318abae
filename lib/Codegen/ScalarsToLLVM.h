//===- ScalarsToLLVM.h - Upstream lowerings for both targets ----*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_SCALARSTOLLVM_H
#define SUBFLOOR_LIB_CODEGEN_SCALARSTOLLVM_H

namespace mlir {
class LLVMTypeConverter;
class Operation;
class RewritePatternSet;
} // namespace mlir

namespace subfloor {

/// Adds the lowerings of the dialects that compute on scalars and vectors.
void populateScalarsToLLVMPatterns(const mlir::LLVMTypeConverter &converter,
                                   mlir::RewritePatternSet &patterns);

/// Removes the casts that a conversion leaves within `root`.
void removeCasts(mlir::Operation *root);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_SCALARSTOLLVM_H
