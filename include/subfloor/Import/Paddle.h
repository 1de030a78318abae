//===- Paddle.h - A saved Paddle program in, MLIR out -----------*- C++ -*-===//

#ifndef SUBFLOOR_IMPORT_PADDLE_H
#define SUBFLOOR_IMPORT_PADDLE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <map>
#include <string>
#include <vector>

namespace llvm::cl {
class OptionCategory;
} // namespace llvm::cl

namespace subfloor {

struct PaddleImportOptions {
  /// Fixes dynamic dimensions of the named inputs. -1 leaves one as it is.
  std::map<std::string, std::vector<int64_t>> inputShapes;
  /// If unset, every op stays a `paddle.*` op, and there is no summary.
  bool convert = true;
};

struct PaddleImport {
  /// A module with one function, `main`, and with locations.
  std::string text;
  /// How many ops were converted and carried through, and why; for people.
  std::string summary;
};

/// Reads a ProgramDesc (`.pdmodel`) or a PIR program (`.json`), told apart by
/// their contents. Errors and locations start with the buffer's identifier.
llvm::Expected<PaddleImport>
importPaddle(llvm::MemoryBufferRef file,
             const PaddleImportOptions &options = {});

/// Adds `--import-paddle` to MLIR's translations, and its flags to `category`.
void registerPaddleTranslation(llvm::cl::OptionCategory &category);

} // namespace subfloor

#endif // SUBFLOOR_IMPORT_PADDLE_H
