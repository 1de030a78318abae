//===- Source.h - Text as editors save it -----------------------*- C++ -*-===//

#ifndef SUBFLOOR_SUPPORT_SOURCE_H
#define SUBFLOOR_SUPPORT_SOURCE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace subfloor {

/// Gives the contents of a file as the parsers need them. Text becomes UTF-8
/// with no byte-order mark, and is followed by a zero. Binary data is
/// unchanged, and aligned for MLIR's bytecode reader. The result may point into
/// `file`.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
decodeSource(llvm::MemoryBufferRef file);

} // namespace subfloor

#endif // SUBFLOOR_SUPPORT_SOURCE_H
