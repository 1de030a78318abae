//===- Modules.h - The kernels loaded on one device -------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_CUDA_MODULES_H
#define SUBFLOOR_LIB_RUNTIME_CUDA_MODULES_H

#include "Driver.h"

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace subfloor::runtime {

class Modules {
public:
  /// A kernel, whose module stays loaded at least as long as `hold` lives.
  struct Kernel {
    Handle function;
    std::shared_ptr<void> hold;
  };

  /// Loads the image if it is new. The device's context must be current. A
  /// graph may outlive the program, so a kernel that `isForGraph` is never
  /// unloaded.
  Kernel getKernel(const char *image, uint64_t imageHash, const char *name,
                   bool isForGraph);

private:
  struct Module {
    Handle handle;
    /// See `holdImage`.
    std::weak_ptr<void> hold;
    bool isPermanent;
  };

  void unloadUnused();

  std::mutex mutex;
  /// By the hash of the image.
  std::map<uint64_t, Module> modules;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CUDA_MODULES_H
