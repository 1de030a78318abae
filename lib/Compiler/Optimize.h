//===- Optimize.h - LLVM's passes, where they pay ---------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_COMPILER_OPTIMIZE_H
#define SUBFLOOR_LIB_COMPILER_OPTIMIZE_H

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace subfloor {

void optimize(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace subfloor

#endif // SUBFLOOR_LIB_COMPILER_OPTIMIZE_H
