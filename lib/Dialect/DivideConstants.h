//===- DivideConstants.h - The folder's arithmetic --------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_DIALECT_DIVIDECONSTANTS_H
#define SUBFLOOR_LIB_DIALECT_DIVIDECONSTANTS_H

#include "subfloor/Dialect/ConstantData.h"
#include "subfloor/Dialect/DType.h"

namespace subfloor {

/// Writes `lhs // rhs` (D3, D5), broadcast to the non-empty `shape`, to
/// `result`. An integer zero divisor gives 0.
void divideConstants(DType dtype, const ConstantData &lhs,
                     const ConstantData &rhs, llvm::ArrayRef<int64_t> shape,
                     char *result);

} // namespace subfloor

#endif // SUBFLOOR_LIB_DIALECT_DIVIDECONSTANTS_H
