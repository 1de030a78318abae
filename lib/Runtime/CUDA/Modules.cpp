//===- Modules.cpp - The kernels loaded on one device ---------------------===//
//
// A module whose program is gone is unloaded when the device next loads one.
// The program itself may be destroyed at moments when the driver must be left
// alone: in a forked child, at exit, or while a graph is being captured.
//
//===----------------------------------------------------------------------===//

#include "Modules.h"

#include "subfloor/Runtime/ABI.h"

using namespace subfloor::runtime;

/// Returns the hold that programs have on an image, or else `otherwise`, which
/// becomes that hold.
static std::shared_ptr<void> findHold(uint64_t imageHash,
                                      std::shared_ptr<void> otherwise) {
  // Never destroyed: a daemon thread may launch while the process exits.
  static auto &holds = *new std::map<uint64_t, std::weak_ptr<void>>;
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  for (auto entry = holds.begin(); entry != holds.end();)
    entry = entry->second.expired() ? holds.erase(entry) : std::next(entry);
  if (std::shared_ptr<void> hold = holds[imageHash].lock())
    return hold;
  holds[imageHash] = otherwise;
  return otherwise;
}

std::shared_ptr<void> subfloor::runtime::holdImage(uint64_t imageHash) {
  return findHold(imageHash, std::make_shared<char>());
}

void Modules::unloadUnused() {
  for (auto entry = modules.begin(); entry != modules.end();) {
    const Module &module = entry->second;
    // The driver lets kernels that are still running finish first.
    bool isUnloaded = !module.isPermanent && module.hold.expired() &&
                      Driver::get().cuModuleUnload(module.handle) == 0;
    entry = isUnloaded ? modules.erase(entry) : std::next(entry);
  }
}

Modules::Kernel Modules::getKernel(const char *image, uint64_t imageHash,
                                   const char *name, bool isForGraph) {
  const Driver &driver = Driver::get();
  std::lock_guard lock(mutex);
  auto entry = modules.find(imageHash);
  if (entry == modules.end()) {
    if (!isForGraph)
      unloadUnused();
    Handle handle = nullptr;
    driver.check(driver.cuModuleLoadData(&handle, image), "loading kernels");
    entry = modules.emplace(imageHash, Module{handle, {}, false}).first;
  }
  Module &module = entry->second;
  Kernel kernel{nullptr, module.hold.lock()};
  if (!kernel.hold && !module.isPermanent)
    module.hold = kernel.hold = findHold(imageHash, nullptr);
  module.isPermanent |= isForGraph || !kernel.hold;
  driver.check(
      driver.cuModuleGetFunction(&kernel.function, module.handle, name),
      "finding a kernel");
  return kernel;
}
