//===- Run.h - Calls a compiled function on .npy files ----------*- C++ -*-===//

#ifndef SUBFLOOR_TOOLS_RUN_H
#define SUBFLOOR_TOOLS_RUN_H

#include "subfloor/Compiler/Executable.h"

namespace subfloor {

struct RunOptions {
  Target target = Target::CPU;
  /// One file for each argument.
  llvm::ArrayRef<std::string> inputs;
  /// Files for the first results. The rest are printed.
  llvm::ArrayRef<std::string> outputs;
  int32_t numThreads = 0;
  /// How many timed calls follow the first.
  unsigned repeat = 0;
};

llvm::Error runOnFiles(const Executable::Function &function,
                       const RunOptions &options);

} // namespace subfloor

#endif // SUBFLOOR_TOOLS_RUN_H
