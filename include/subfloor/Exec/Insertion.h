//===- Insertion.h - Where an operand may be computed -----------*- C++ -*-===//

#ifndef SUBFLOOR_EXEC_INSERTION_H
#define SUBFLOOR_EXEC_INSERTION_H

#include "mlir/IR/Builders.h"

namespace subfloor {

/// A builder at the last point before `use` where any op may stand. That is not
/// within a terminator, such as `scf.forall.in_parallel`.
inline mlir::OpBuilder getBuilderBefore(mlir::OpOperand &use) {
  mlir::Operation *user = use.getOwner();
  while (user->getParentOp()->hasTrait<mlir::OpTrait::IsTerminator>())
    user = user->getParentOp();
  return mlir::OpBuilder(user);
}

} // namespace subfloor

#endif // SUBFLOOR_EXEC_INSERTION_H
