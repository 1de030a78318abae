//===- DivideConstants.h - The folder's arithmetic --------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_DIALECT_DIVIDECONSTANTS_H
#define SUBFLOOR_LIB_DIALECT_DIVIDECONSTANTS_H

#include "subfloor/Dialect/ConstantData.h"
#include "subfloor/Dialect/DType.h"

namespace subfloor {

/// Writes the quotients and the remainders (D7, D8), broadcast to the non-empty
/// `shape`. Either output may be null. An integer zero divisor gives 0 and 0.
void divideConstants(DType dtype, Rounding rounding, const ConstantData &lhs,
                     const ConstantData &rhs, llvm::ArrayRef<int64_t> shape,
                     char *quotients, char *remainders);

} // namespace subfloor

#endif // SUBFLOOR_LIB_DIALECT_DIVIDECONSTANTS_H
