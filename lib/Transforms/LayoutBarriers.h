//===- LayoutBarriers.h - Keeping layout inference linear -------*- C++ -*-===//
//
// To find the buffer type that a loop or a branch yields, upstream follows each
// value that flows into it, and remembers no answer. Each further loop or
// branch on the way doubles the time. A barrier is a call of a function that
// returns its argument: the signature gives the type, so the search ends there.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_TRANSFORMS_LAYOUTBARRIERS_H
#define SUBFLOOR_LIB_TRANSFORMS_LAYOUTBARRIERS_H

#include "mlir/IR/BuiltinOps.h"

namespace subfloor {

class LayoutBarriers {
public:
  /// Puts a barrier on each yielded tensor, in nests that have many.
  explicit LayoutBarriers(mlir::ModuleOp module);

  /// Takes the barriers out, once the module is bufferized.
  void remove();

private:
  mlir::ModuleOp module;
  llvm::DenseMap<mlir::StringAttr, mlir::Operation *> identities;
};

} // namespace subfloor

#endif // SUBFLOOR_LIB_TRANSFORMS_LAYOUTBARRIERS_H
