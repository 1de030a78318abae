//===- Executable.h - A program loaded into this process --------*- C++ -*-===//

#ifndef SUBFLOOR_COMPILER_EXECUTABLE_H
#define SUBFLOOR_COMPILER_EXECUTABLE_H

#include "subfloor/Compiler/Program.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace subfloor {

/// Machine code, ready to call from any number of threads. Results may outlive
/// it.
class Executable {
public:
  struct Function {
    FunctionSignature signature;
    SubfloorEntry entry;
  };

  /// Fails if the program was compiled for a CPU that this one cannot stand in
  /// for.
  static llvm::Expected<Executable> load(Program program);

  Executable(Executable &&) noexcept;
  Executable &operator=(Executable &&) noexcept;
  ~Executable();

  llvm::ArrayRef<Function> getFunctions() const { return functions; }

  /// The public function called `name`, or an error that lists those there are.
  llvm::Expected<const Function &> lookup(llvm::StringRef name) const;

private:
  Executable();

  std::unique_ptr<llvm::orc::LLJIT> jit;
  std::vector<Function> functions;
  /// Keeps the program's GPU kernels loaded.
  std::shared_ptr<void> imageHold;
};

} // namespace subfloor

#endif // SUBFLOOR_COMPILER_EXECUTABLE_H
