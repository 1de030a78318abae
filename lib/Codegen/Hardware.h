//===- Hardware.h - Where the best arithmetic differs -----------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_HARDWARE_H
#define SUBFLOOR_LIB_CODEGEN_HARDWARE_H

#include "subfloor/Exec/Expr.h"

namespace subfloor {

enum class Hardware {
  /// Its divider keeps up with its other vector units.
  Generic,
  /// Estimates reciprocals faster than it divides, and converts any integer.
  AVX512,
  /// The same, and each lane of a vector is a scalar of its own.
  GPU,
};

/// `1 / x` in float32 or float64, with a relative error of at most
/// 2^-`bits`. It can be right to all but the last bit. A GPU takes a subnormal
/// `x` for zero, and gives zero for a subnormal result.
Expr emitReciprocal(Expr x, unsigned bits, Hardware hardware);

/// The integers whose zeros `mask` marks, if it is a check of that kind.
std::optional<Expr> findZeroTest(Expr mask);

/// Whether any lane of `mask`, which may be a scalar, is set.
Expr isAnySet(Expr mask, Hardware hardware);

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_HARDWARE_H
