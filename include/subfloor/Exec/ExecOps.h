//===- ExecOps.h - The ops between the stages -------------------*- C++ -*-===//

#ifndef SUBFLOOR_EXEC_EXECOPS_H
#define SUBFLOOR_EXEC_EXECOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "subfloor/Exec/ExecDialect.h.inc"

#define GET_OP_CLASSES
#include "subfloor/Exec/ExecOps.h.inc"

namespace subfloor::exec {

/// On an entry: the name of the function that it stands for.
inline constexpr llvm::StringLiteral kNameAttr = "subfloor_exec.name";
/// On an entry: its signature, as `runtime::encodeSignature` gives it.
inline constexpr llvm::StringLiteral kSignatureAttr = "subfloor_exec.signature";
/// On a function: it is a generated kernel, which needs no more optimisation.
inline constexpr llvm::StringLiteral kKernelAttr = "subfloor_exec.kernel";
/// On a linalg op: it is to run on the device.
inline constexpr llvm::StringLiteral kOnDeviceAttr = "subfloor_exec.on_device";
/// On an allocation: its `SubfloorPlace`, if that is not the CPU.
inline constexpr llvm::StringLiteral kPlaceAttr = "subfloor_exec.place";
/// On an allocation: the index of the result that it becomes.
inline constexpr llvm::StringLiteral kResultAttr = "subfloor_exec.result";
/// On an allocation: it starts out as zeros.
inline constexpr llvm::StringLiteral kZeroedAttr = "subfloor_exec.zeroed";

/// A location as run-time errors show it: "file:line:column".
std::string formatLocation(mlir::Location loc);

} // namespace subfloor::exec

#endif // SUBFLOOR_EXEC_EXECOPS_H
