//===- StackGuard.h - An error in place of a stack overflow -----*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_STACKGUARD_H
#define SUBFLOOR_LIB_RUNTIME_STACKGUARD_H

#include <cstdint>

namespace subfloor::runtime {

/// Watches how much stack one call takes, from where the guard is created.
class StackGuard {
public:
  StackGuard() : start(getStackPointer()), previous(start) {}

  /// Whether the function that has just begun can go on, and call another.
  bool hasRoom();

private:
  static uintptr_t getStackPointer() {
    return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  }

  /// The stack grows down from `start`. `limit` is 0 until it is needed.
  uintptr_t start, previous, limit = 0;
  uintptr_t largestFrame = 0;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_STACKGUARD_H
