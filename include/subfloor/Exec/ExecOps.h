//===- ExecOps.h - The ops between the stages -------------------*- C++ -*-===//

#ifndef SUBFLOOR_EXEC_EXECOPS_H
#define SUBFLOOR_EXEC_EXECOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Vector/Interfaces/MaskableOpInterface.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "subfloor/Dialect/SubfloorDialect.h"
#include "subfloor/Support/Signature.h"

#include "subfloor/Exec/ExecDialect.h.inc"
#include "subfloor/Exec/ExecEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "subfloor/Exec/ExecAttrs.h.inc"

#define GET_OP_CLASSES
#include "subfloor/Exec/ExecOps.h.inc"

namespace subfloor::exec {

/// A location as run-time errors show it: "file:line:column", or nothing if it
/// is unknown.
std::string formatLocation(mlir::Location loc);

/// Emits the check of an integer divisor (D4), and returns the value to divide
/// by.
mlir::Value requireNonzero(mlir::OpBuilder &builder, mlir::Location loc,
                           mlir::Value divisor, llvm::StringRef detail);

/// Whether a pointer and one stride for each loop can stand for `map`.
bool isStrided(mlir::AffineMap map);

} // namespace subfloor::exec

#endif // SUBFLOOR_EXEC_EXECOPS_H
