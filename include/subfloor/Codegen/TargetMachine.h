//===- TargetMachine.h - LLVM's back ends -----------------------*- C++ -*-===//

#ifndef SUBFLOOR_CODEGEN_TARGETMACHINE_H
#define SUBFLOOR_CODEGEN_TARGETMACHINE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace subfloor {

/// An empty `triple` is this machine's. An empty `cpu` is this machine's too,
/// or the baseline of another architecture.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(llvm::StringRef triple, llvm::StringRef cpu);

/// The size of the widest vector that has integer arithmetic of every width.
unsigned getVectorBytes(const llvm::TargetMachine &machine);

/// Fails unless this machine has every instruction that `machine` may use.
llvm::Error checkRunsHere(const llvm::TargetMachine &machine);

} // namespace subfloor

#endif // SUBFLOOR_CODEGEN_TARGETMACHINE_H
