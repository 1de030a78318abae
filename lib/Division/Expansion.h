//===- Expansion.h - Replacing divisions by arithmetic ----------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_DIVISION_EXPANSION_H
#define SUBFLOOR_LIB_DIVISION_EXPANSION_H

#include "Arithmetic.h"
#include "subfloor/Exec/ExecOps.h"

namespace subfloor {

/// What the options of `--subfloor-expand-division` allow.
struct Targets {
  std::optional<DivisionTarget> cpu, chip;
  /// Whether some lanes of an operand may be poison, as those that upstream's
  /// vectoriser masks off are.
  bool mayHavePoison = false;

  /// For a division of `type` in the place of `op`.
  Site getSite(mlir::Operation *op, mlir::Type type, bool isPrepared) const;
};

/// Replaces divisions that have the same operands. The first must dominate the
/// others, and only for integers may their roundings differ.
void expandTogether(llvm::ArrayRef<exec::DivModOp> ops, const Targets &targets);

} // namespace subfloor

#endif // SUBFLOOR_LIB_DIVISION_EXPANSION_H
