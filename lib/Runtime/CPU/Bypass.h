//===- Bypass.h - When stores go past the cache -----------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_CPU_BYPASS_H
#define SUBFLOOR_LIB_RUNTIME_CPU_BYPASS_H

#include "../LoopNest.h"

namespace subfloor::runtime {

/// A mask of the outputs that are best stored past the cache, which spares
/// reading their lines first. `traffic` is all that the kernel reads and
/// writes.
uint32_t chooseBypassingOutputs(const KernelLayout &layout,
                                const LoopNest &nest, int64_t traffic);

/// Orders such stores before later ones, which the usual atomics do not.
inline void finishBypassing() {
#ifdef __x86_64__
  __builtin_ia32_sfence();
#endif
}

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_BYPASS_H
