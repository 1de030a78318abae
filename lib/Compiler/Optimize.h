//===- Optimize.h - LLVM's passes, where they pay ---------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_COMPILER_OPTIMIZE_H
#define SUBFLOOR_LIB_COMPILER_OPTIMIZE_H

#include "llvm/ADT/StringSet.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace subfloor {

/// `kernels` names the functions that are vector code already.
void optimize(llvm::Module &module, llvm::TargetMachine &machine,
              const llvm::StringSet<> &kernels);

} // namespace subfloor

#endif // SUBFLOOR_LIB_COMPILER_OPTIMIZE_H
