//===- Compile.h - Compiling from Python ------------------------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_COMPILE_H
#define SUBFLOOR_PYTHON_COMPILE_H

#include "Call.h"
#include "subfloor/Compiler/Executable.h"

#include <atomic>

namespace subfloor::python {

/// Becomes `subfloor.CompileError`.
struct CompileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Runs `work` without the GIL, and meanwhile holds off `fork`, whose child
/// would inherit LLVM's locks, and exit, which destroys its globals. A failure
/// is thrown as a CompileError.
void runCompiler(llvm::function_ref<llvm::Error()> work);

inline llvm::MemoryBufferRef getBuffer(const nb::bytes &source,
                                       llvm::StringRef name) {
  return {llvm::StringRef(source.c_str(), source.size()), name};
}

/// A compiled program.
struct Loaded {
  Loaded(llvm::MemoryBufferRef source, const CompileOptions &options);

  llvm::ArrayRef<Executable::Function> getFunctions() const {
    return executable ? executable->getFunctions()
                      : llvm::ArrayRef<Executable::Function>();
  }

  std::optional<Executable> executable;
  std::string warnings;
  bool isCuda;
};

/// Runs an entry that applies a kernel to `size` elements.
void runKernel(SubfloorEntry entry, const Queue *queue,
               const SubfloorTensor *arguments, SubfloorTensor *results,
               int64_t size);

/// The one function of a program behind a division or `full`. It is never
/// unloaded, since a daemon thread may be running it at exit.
class Kernel {
public:
  /// Compiles `getSource()` the first time, then runs on `size` elements.
  void run(llvm::function_ref<std::string()> getSource, const Queue *queue,
           const SubfloorTensor *arguments, SubfloorTensor *results,
           int64_t size);

  /// Null until it has been compiled. This needs no GIL.
  SubfloorEntry getEntry() const { return entry; }

  void compile(const std::string &source, bool isCuda);

  /// Compiles for the CPU on another thread, and needs no GIL. A failure leaves
  /// the entry null.
  void compileAside(std::string source, bool waits);

private:
  /// Keeps the code for good, unless another thread has been quicker.
  void adopt(Executable executable);

  std::atomic<SubfloorEntry> entry = nullptr;
};

void bindCompile(nb::module_ &module);

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_COMPILE_H
