//===- Launch.h - Running a kernel over a loop nest -------------*- C++ -*-===//
//
// A launch takes a simplified nest with at least one element. It returns 0, or
// one more than the index of the kernel's first check that failed.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_RUNTIME_LAUNCH_H
#define SUBFLOOR_LIB_RUNTIME_LAUNCH_H

#include "LoopNest.h"

namespace subfloor::runtime {

/// The functions of a `Kernel` for the CPU.
struct HostCode {
  HostKernel general, uniform = nullptr, columnwise = nullptr;
};

/// May reorder the loops of `nest`.
int32_t launchOnHost(const SubfloorContext &context, const KernelLayout &layout,
                     LoopNest &nest, const HostCode &code);

struct Origin {
  SubfloorPlace place;
  /// Whether it is host memory that the caller passed, and may change later.
  bool isHostArgument;
};

/// `origins` says where each operand is. Those on the host go over for the
/// length of the launch.
int32_t launchOnDevice(const SubfloorContext &context, const Kernel &kernel,
                       LoopNest nest, const Origin *origins);

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_LAUNCH_H
