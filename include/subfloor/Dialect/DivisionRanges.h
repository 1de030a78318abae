//===- DivisionRanges.h - Bounds on a division ------------------*- C++ -*-===//

#ifndef SUBFLOOR_DIALECT_DIVISIONRANGES_H
#define SUBFLOOR_DIALECT_DIVISIONRANGES_H

#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "subfloor/Dialect/DType.h"

namespace subfloor {

/// Bounds on the quotient and on the remainder (D7). They hold for a zero
/// divisor too, if that gives 0 and 0.
std::array<mlir::ConstantIntRanges, 2>
inferDivisionRanges(const mlir::ConstantIntRanges &lhs,
                    const mlir::ConstantIntRanges &rhs, bool isSigned,
                    Rounding rounding);

} // namespace subfloor

#endif // SUBFLOOR_DIALECT_DIVISIONRANGES_H
