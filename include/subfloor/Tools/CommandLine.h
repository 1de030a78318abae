//===- CommandLine.h - What the compiling tools share -----------*- C++ -*-===//

#ifndef SUBFLOOR_TOOLS_COMMANDLINE_H
#define SUBFLOOR_TOOLS_COMMANDLINE_H

#include "subfloor/Compiler/Program.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/LogicalResult.h"
#include "llvm/Support/MemoryBuffer.h"

namespace subfloor {

/// The flags that name a program and its target. A tool derives its own from
/// these and makes them in `main`, so that several tools can share one binary.
struct CompileFlags {
  CompileFlags();

  /// Exits on a bad command line or `--help`.
  void parse(int argc, char **argv, llvm::StringRef overview);

  CompileOptions getOptions() const;

  /// Compiles the source file and prints its warnings.
  llvm::Expected<Program> compile(const CompileOptions &options) const;

  llvm::cl::OptionCategory category{"Subfloor options"};
  llvm::cl::opt<std::string> source;
  llvm::cl::opt<Target> target;
  llvm::cl::opt<std::string> cpu, chip, deviceFormat;
};

/// Reads a file, or standard input for "-".
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path);

/// Replaces the file at `path` with what `write` writes, unless that fails. It
/// reports its own failure, as MLIR does, so the error returned has no text.
llvm::Error
writeOutput(llvm::StringRef path,
            llvm::function_ref<llvm::LogicalResult(llvm::raw_ostream &)> write);

/// Prints the error, if there is one, and returns the process's exit status.
int reportAndGetExitStatus(llvm::Error error);

} // namespace subfloor

#endif // SUBFLOOR_TOOLS_COMMANDLINE_H
