//===- SubfloorOps.h - The ops ----------------------------------*- C++ -*-===//

#ifndef SUBFLOOR_DIALECT_SUBFLOOROPS_H
#define SUBFLOOR_DIALECT_SUBFLOOROPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "subfloor/Dialect/Scalar.h"
#include "subfloor/Dialect/SubfloorDialect.h"

#include "subfloor/Dialect/SubfloorInterfaces.h.inc"

#define GET_OP_CLASSES
#include "subfloor/Dialect/SubfloorOps.h.inc"

namespace subfloor {

/// Whether `use` may hand its tensor on, unchanged, to a function's result,
/// which is the only spot where a place can be observed (P1).
bool canObservePlace(mlir::OpOperand &use);

/// Whether `op` has a place that one of its uses can observe.
bool hasObservablePlace(CreationOpInterface op);

} // namespace subfloor

#endif // SUBFLOOR_DIALECT_SUBFLOOROPS_H
