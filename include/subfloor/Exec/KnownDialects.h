//===- KnownDialects.h - The dialects that we understand --------*- C++ -*-===//

#ifndef SUBFLOOR_EXEC_KNOWNDIALECTS_H
#define SUBFLOOR_EXEC_KNOWNDIALECTS_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

namespace subfloor {

/// Whether the CPU and GPU pipelines lower the dialect `name`. The exit to
/// linalg leaves the ops of any other as they are (X5).
inline bool isKnownDialect(llvm::StringRef name) {
  static constexpr llvm::StringLiteral kNames[] = {
      "affine",  "arith", "bufferization", "builtin",       "cf",
      "complex", "func",  "index",         "linalg",        "math",
      "memref",  "scf",   "subfloor",      "subfloor_exec", "tensor",
      "ub",      "vector"};
  return llvm::is_contained(kNames, name);
}

} // namespace subfloor

#endif // SUBFLOOR_EXEC_KNOWNDIALECTS_H
