//===- Machine.h - What this process may use --------------------*- C++ -*-===//

#ifndef SUBFLOOR_RUNTIME_MACHINE_H
#define SUBFLOOR_RUNTIME_MACHINE_H

#include <cstdint>
#include <string>

namespace subfloor::runtime {

/// The tightest limits among a control group and its ancestors.
struct ControlGroupLimits {
  uint64_t memoryBytes = UINT64_MAX;
  /// The CPU quota, rounded up.
  uint64_t numCPUs = UINT64_MAX;
};

/// Reads the limits of this process under either version of Linux's control
/// groups. `/proc` and the mount points are looked for below `root`.
ControlGroupLimits readControlGroupLimits(const std::string &root = "");

/// One for each CPU that the process may run on now, within its CPU quota.
unsigned getDefaultNumThreads();

} // namespace subfloor::runtime

#endif // SUBFLOOR_RUNTIME_MACHINE_H
