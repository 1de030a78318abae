//===- Nesting.h - How deep a program may nest ------------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_COMPILER_NESTING_H
#define SUBFLOOR_LIB_COMPILER_NESTING_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace subfloor {

/// Refuses text that nests too deep, or whose aliases stand for far more than
/// the text itself. It does not parse, as the parser is what needs protecting.
llvm::Error checkTextNesting(llvm::MemoryBufferRef text);

/// The same for a module that was read from the bytecode `source`.
llvm::Error checkModuleNesting(mlir::Operation *module,
                               llvm::MemoryBufferRef source);

} // namespace subfloor

#endif // SUBFLOOR_LIB_COMPILER_NESTING_H
