//===- HostModule.h - GPU kernels, compiled for this CPU --------*- C++ -*-===//

#ifndef SUBFLOOR_TEST_MOCKDRIVER_HOSTMODULE_H
#define SUBFLOOR_TEST_MOCKDRIVER_HOSTMODULE_H

#include "llvm/ADT/StringSet.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

struct HostModule {
  std::unique_ptr<llvm::orc::LLJIT> jit;
  /// The bytes of each parameter, by the name of the kernel.
  llvm::StringMap<std::vector<size_t>> parameterBytes;
  /// The names of the kernels that call `waitAtBarrier`.
  llvm::StringSet<> haveBarriers;
};

/// Takes the NVPTX bitcode that the pipeline would otherwise turn into PTX. In
/// the result, the name of each kernel stands for a `ThreadFn`. With
/// `reportsAccesses` they call `noteAccess`.
llvm::Expected<HostModule> compileForHost(const char *bitcode,
                                          bool reportsAccesses);

#endif // SUBFLOOR_TEST_MOCKDRIVER_HOSTMODULE_H
