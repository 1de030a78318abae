//===- OutputFiles.h - Files that appear whole or not at all ----*- C++ -*-===//

#ifndef SUBFLOOR_TOOLS_OUTPUTFILES_H
#define SUBFLOOR_TOOLS_OUTPUTFILES_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/FileSystem.h"

#include <vector>

namespace subfloor {

/// A tool's outputs. None replaces its destination until all are written.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  ~OutputFiles();

  /// Standard output ("-"), devices and pipes are written at once.
  llvm::Error add(llvm::StringRef path,
                  llvm::function_ref<void(llvm::raw_ostream &)> write);

  llvm::Error commit();

private:
  struct Pending {
    llvm::sys::fs::TempFile file;
    std::string destination;
  };
  std::vector<Pending> pending;
};

} // namespace subfloor

#endif // SUBFLOOR_TOOLS_OUTPUTFILES_H
