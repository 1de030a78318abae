//===- HostMemory.h - The runtime's own allocator ---------------*- C++ -*-===//

#ifndef SUBFLOOR_RUNTIME_HOSTMEMORY_H
#define SUBFLOOR_RUNTIME_HOSTMEMORY_H

#include "subfloor-c/Runtime.h"

namespace subfloor::runtime {

/// From this size on, `malloc` takes new pages from the system each time, so
/// other libraries' arrays are better off with the allocator here.
inline constexpr size_t kLargeArrayBytes = 32 << 20;

/// Returns memory that starts on a cache line, or null. Clearing new pages
/// costs more than a division, so the last few large blocks are reused.
void *allocateOnHost(size_t bytes, bool isZeroed);

/// These take what `allocateOnHost` gave.
void releaseOnHost(void *data);
size_t getCapacity(const void *data);

/// Fails as `subfloorAllocate` would for a bad shape or past the memory limit.
/// It is for callers that get the memory elsewhere.
SubfloorStatus checkAllocation(SubfloorContext &context,
                               const SubfloorTensor &tensor);

} // namespace subfloor::runtime

#endif // SUBFLOOR_RUNTIME_HOSTMEMORY_H
