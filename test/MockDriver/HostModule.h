//===- HostModule.h - GPU kernels, compiled for this CPU --------*- C++ -*-===//

#ifndef SUBFLOOR_TEST_MOCKDRIVER_HOSTMODULE_H
#define SUBFLOOR_TEST_MOCKDRIVER_HOSTMODULE_H

#include "llvm/ExecutionEngine/Orc/LLJIT.h"

/// Runs one thread of a kernel.
using ThreadFn = void (*)(void **parameters, unsigned block, unsigned thread);

struct HostModule {
  std::unique_ptr<llvm::orc::LLJIT> jit;
  /// The bytes of each parameter, by the name of the kernel.
  llvm::StringMap<std::vector<size_t>> parameterBytes;
};

/// Takes the NVPTX bitcode that the pipeline would otherwise turn into PTX. In
/// the result, the name of each kernel stands for a `ThreadFn`.
llvm::Expected<HostModule> compileForHost(const char *bitcode);

#endif // SUBFLOOR_TEST_MOCKDRIVER_HOSTMODULE_H
