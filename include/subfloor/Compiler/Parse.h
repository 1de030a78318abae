//===- Parse.h - Reading a program within limits ----------------*- C++ -*-===//
//
// MLIR's parser, verifier and printer recurse, with no limit of their own.
// These functions refuse what would overflow the stack that `runGuarded`
// provides.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_COMPILER_PARSE_H
#define SUBFLOOR_COMPILER_PARSE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace subfloor {

/// Parses and verifies MLIR text or bytecode, in a context of its own, and
/// hands the module to `use`. Returns the warnings, or an error that holds all
/// the diagnostics. Locations use the buffer's identifier.
llvm::Expected<std::string>
withParsedSource(llvm::MemoryBufferRef source,
                 llvm::function_ref<mlir::LogicalResult(mlir::ModuleOp)> use);

/// Applies the same limits, for a caller that goes on to parse by itself and so
/// reports any other fault. `source` comes from `decodeSource`.
llvm::Error checkNesting(llvm::MemoryBufferRef source,
                         const mlir::DialectRegistry &registry);

} // namespace subfloor

#endif // SUBFLOOR_COMPILER_PARSE_H
