//===- TargetMachine.h - LLVM's back ends -----------------------*- C++ -*-===//

#ifndef SUBFLOOR_CODEGEN_TARGETMACHINE_H
#define SUBFLOOR_CODEGEN_TARGETMACHINE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace subfloor {

/// In place of a CPU's name: code for each of `getPortableLevels`, of which the
/// program chooses the best when it runs.
inline constexpr llvm::StringLiteral kPortableCPU = "portable";

struct CPULevel {
  llvm::StringLiteral cpu;
  /// If so, code without a division is shared with the level before.
  bool onlyDividesFaster = false;
};

/// From the baseline to the most preferred. An empty `triple` is this
/// machine's.
llvm::ArrayRef<CPULevel> getPortableLevels(llvm::StringRef triple);

/// The CPU whose code runs on every machine of the architecture.
inline llvm::StringRef getBaselineCPU(llvm::StringRef triple) {
  return getPortableLevels(triple).front().cpu;
}

/// An empty `triple` is this machine's. An empty `cpu` is this machine's too,
/// or the baseline of another architecture. `kPortableCPU` gives the baseline.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createTargetMachine(llvm::StringRef triple, llvm::StringRef cpu);

inline constexpr llvm::StringLiteral kGPUTriple = "nvptx64-nvidia-cuda";
inline constexpr llvm::StringLiteral kDefaultChip = "sm_80";

/// Whether LLVM knows a GPU such as "sm_90", and the runtime can use it.
bool isSupportedChip(llvm::StringRef chip);

/// The names of the features that `machine` has, separated by commas.
std::string listFeatures(const llvm::TargetMachine &machine);

/// Fails unless this machine has every instruction that `machine` may use.
llvm::Error checkRunsHere(const llvm::TargetMachine &machine);

} // namespace subfloor

#endif // SUBFLOOR_CODEGEN_TARGETMACHINE_H
