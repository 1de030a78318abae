//===- Guard.h - Compiling inside somebody else's process -------*- C++ -*-===//

#ifndef SUBFLOOR_SUPPORT_GUARD_H
#define SUBFLOOR_SUPPORT_GUARD_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace subfloor {

class OutOfMemoryError : public llvm::ErrorInfo<OutOfMemoryError> {
public:
  void log(llvm::raw_ostream &os) const override;
  std::error_code convertToErrorCode() const override;

  static char ID; // NOLINT(readability-identifier-naming): LLVM names it.
};

/// Runs a step of the compiler on the calling thread, but independent of its
/// state. `work` gets a large stack of its own and the default floating-point
/// environment (R5). If it runs out of memory, the result is an
/// `OutOfMemoryError`. Calls may nest.
llvm::Error runGuarded(llvm::function_ref<llvm::Error()> work);

/// The same, for work that has a result.
template <typename T>
llvm::Expected<T> runGuarded(llvm::function_ref<llvm::Expected<T>()> work) {
  std::optional<T> result;
  if (llvm::Error error = runGuarded([&] { return work().moveInto(result); }))
    return error;
  return std::move(*result);
}

} // namespace subfloor

#endif // SUBFLOOR_SUPPORT_GUARD_H
