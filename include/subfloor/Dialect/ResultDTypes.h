//===- ResultDTypes.h - The sign of results (R3) ----------------*- C++ -*-===//
//
// A signless result has the dtype of the op that produces it. Folding removes
// such ops, and can also put one where another op stood. So the dtype is first
// written on the function's result, which from then on decides (F4).
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_DIALECT_RESULTDTYPES_H
#define SUBFLOOR_DIALECT_RESULTDTYPES_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "subfloor/Dialect/SubfloorOps.h"

namespace subfloor {

/// On a result of a function: the name of its dtype. It is a string, so that
/// tools without our dialect can still read the function.
inline constexpr llvm::StringLiteral kResultDTypeAttr = "subfloor.dtype";

/// Where a result of a function comes from.
struct Producers {
  /// The values that it may be a plain copy of, through casts, control flow and
  /// calls.
  llvm::SmallVector<mlir::Value> values;
  /// Whether a signless result is unsigned.
  bool isUnsigned = false;
};

Producers findProducers(mlir::FunctionOpInterface function, unsigned index,
                        mlir::SymbolTableCollection &symbols);

/// Whether folding `op` could change the dtype of a result of its function.
bool hasUnrecordedSign(ArrayOpInterface op);

/// Records the dtypes of the results of the functions in `root`, if any op
/// there has an unsigned dtype that its type does not show.
void recordResultDTypes(mlir::Operation *root);

/// Adds the patterns that record the dtypes of results.
void populateResultDTypePatterns(mlir::RewritePatternSet &patterns);

} // namespace subfloor

#endif // SUBFLOOR_DIALECT_RESULTDTYPES_H
