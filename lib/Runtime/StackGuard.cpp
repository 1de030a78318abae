//===- StackGuard.cpp - An error in place of a stack overflow -------------===//

#include "StackGuard.h"

#include <algorithm>
#include <pthread.h>

using namespace subfloor::runtime;

/// So much is taken on trust, since finding the end of the stack takes time.
constexpr uintptr_t kTrustedBytes = 2 << 10;
/// Left for the runtime, the C library and signal handlers.
constexpr uintptr_t kReservedBytes = 96 << 10;
/// A stack with no limit would otherwise grow until the process is killed.
constexpr uintptr_t kMostBytes = 1 << 30;
/// The allowance on a stack that is not the thread's own, such as a fiber's.
constexpr uintptr_t kForeignBytes = 32 << 10;

namespace {
struct ThreadStack {
  ThreadStack() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
      return;
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
  }

  void *lowest = nullptr;
  size_t bytes = 0;
};
} // namespace

/// The lowest address that generated code may use, below `start`.
static uintptr_t findLimit(uintptr_t start) {
  static thread_local const ThreadStack stack;
  uintptr_t left = start - reinterpret_cast<uintptr_t>(stack.lowest);
  if (left > stack.bytes)
    return start - kForeignBytes;
  return start - std::min(left, kMostBytes) + kReservedBytes;
}

bool StackGuard::hasRoom() {
  uintptr_t here = getStackPointer();
  // A function takes its frame before it asks, so room for the next frame has
  // to be known now. A recursion repeats frames that have been seen already.
  if (here < previous)
    largestFrame = std::max(largestFrame, previous - here);
  previous = here;
  if (here + kTrustedBytes >= start)
    return true;
  if (!limit)
    limit = findLimit(start);
  return here >= limit + largestFrame;
}
