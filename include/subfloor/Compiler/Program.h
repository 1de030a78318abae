//===- Program.h - Source in, machine code out ------------------*- C++ -*-===//

#ifndef SUBFLOOR_COMPILER_PROGRAM_H
#define SUBFLOOR_COMPILER_PROGRAM_H

#include "subfloor/Support/Signature.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <memory>

namespace subfloor {

enum class Target { CPU, CUDA };

struct CompileOptions {
  Target target = Target::CPU;
  /// The machine that runs the CPU code. Empty: this one.
  std::string triple;
  /// An LLVM CPU name, or "portable" for code that runs on any CPU and chooses
  /// among versions of its kernels. Empty: this machine's, or another
  /// architecture's baseline.
  std::string cpu;
  /// Empty: the device present, else sm_80.
  std::string chip;
  /// What kernels are embedded as: "ptx", "cubin" or "bitcode".
  std::string deviceFormat = "ptx";
  /// Starts the symbol of each entry. It must be a C identifier.
  std::string symbolPrefix = "subfloor_";
};

enum class OutputKind { LLVMIR, Assembly, Object, PTX };

/// A module compiled to optimised LLVM IR, with one entry for each public
/// function. Different programs may be used on different threads. Compiling
/// and emitting run under `runGuarded`.
class Program {
public:
  /// Compiles MLIR text or bytecode. Locations use the buffer's identifier. An
  /// error carries the diagnostics.
  static llvm::Expected<Program> compile(llvm::MemoryBufferRef source,
                                         const CompileOptions &options = {});

  Program(Program &&) noexcept;
  Program &operator=(Program &&) noexcept;
  ~Program();

  llvm::ArrayRef<FunctionSignature> getFunctions() const;

  /// What the compiler had to say about a program that it accepted.
  llvm::StringRef getWarnings() const;

  /// Fails unless this machine can run the program's CPU code.
  llvm::Error checkRunsHere() const;

  /// Generates code, which uses the program up.
  llvm::Expected<llvm::SmallVector<char, 0>> emit(OutputKind kind) &&;

private:
  struct Impl;
  explicit Program(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl;
};

} // namespace subfloor

#endif // SUBFLOOR_COMPILER_PROGRAM_H
