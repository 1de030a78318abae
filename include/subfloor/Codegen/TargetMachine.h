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

inline constexpr llvm::StringLiteral kGPUTriple = "nvptx64-nvidia-cuda";
inline constexpr llvm::StringLiteral kDefaultChip = "sm_80";

/// Whether LLVM knows a GPU such as "sm_90", and the runtime can use it.
bool isSupportedChip(llvm::StringRef chip);

/// Fails unless this machine has every instruction that `machine` may use.
llvm::Error checkRunsHere(const llvm::TargetMachine &machine);

} // namespace subfloor

#endif // SUBFLOOR_CODEGEN_TARGETMACHINE_H
