//===- FloorDivision.h - The arithmetic of floor division -------*- C++ -*-===//
//
// All of these take operands of one integer or float type, and neither trap nor
// yield poison on any values. An integer zero divisor gives 0, or an arbitrary
// value if `zeroIsError` says that nobody will see it.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_CODEGEN_FLOORDIVISION_H
#define SUBFLOOR_LIB_CODEGEN_FLOORDIVISION_H

#include "Hardware.h"

namespace subfloor {

struct Division {
  bool isSigned;
  bool zeroIsError;
};

/// For scalars, and for vectors where speed is no concern. Has no branches.
Expr emitPlainDivision(Expr a, Expr b, Division division);

/// For a vector `a`. `b` may be a scalar: then what depends on it alone is
/// emitted by its builder, which may be outside the loop.
Expr emitVectorDivision(Expr a, Expr b, Division division, Hardware hardware);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_FLOORDIVISION_H
