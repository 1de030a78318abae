//===- HostMemory.cpp - The runtime's own allocator -----------------------===//

#include "subfloor/Runtime/HostMemory.h"

#include "subfloor/Support/HugePages.h"

#include <atomic>
#include <cstdlib>
#include <sys/resource.h>

using namespace subfloor;
using namespace subfloor::runtime;

constexpr size_t kAlignment = 64;
/// Kept pages count as resident, and some programs watch that figure.
constexpr size_t kMostKeptBytes = 256 << 20;

namespace {
/// Lies just before the data.
struct Header {
  void *block;
  size_t capacity;
};
} // namespace

/// There is no lock, which `fork` could leave held.
static std::atomic<void *> keptBlock;

static Header &getHeader(const void *data) {
  return static_cast<Header *>(const_cast<void *>(data))[-1];
}

size_t runtime::getCapacity(const void *data) {
  return getHeader(data).capacity;
}

static void freeBlock(void *data) {
  if (data)
    std::free(getHeader(data).block);
}

/// Under such a limit, a kept block could make another allocation fail.
static bool isAddressSpaceLimited() {
  rlimit space, data;
  return getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur != RLIM_INFINITY ||
         getrlimit(RLIMIT_DATA, &data) != 0 || data.rlim_cur != RLIM_INFINITY;
}

void *runtime::allocateOnHost(size_t bytes, bool isZeroed) {
  if (bytes >= kLeastKeptBytes) {
    void *kept = keptBlock.exchange(nullptr);
    if (kept && !isZeroed && getCapacity(kept) - bytes <= bytes / 8)
      return kept;
    freeBlock(kept);
  }
  // Aligns by hand, as only `calloc` gives zeros without touching them.
  size_t total = bytes + sizeof(Header) + kAlignment;
  auto *block = static_cast<char *>(isZeroed ? std::calloc(total, 1)
                                             : std::malloc(total));
  if (!block)
    return nullptr;
  adviseHugePages(block, total);
  char *data = block + sizeof(Header);
  data += -reinterpret_cast<uintptr_t>(data) % kAlignment;
  getHeader(data) = {block, bytes};
  return data;
}

void runtime::releaseOnHost(void *data) {
  size_t bytes = getCapacity(data);
  if (bytes < kLeastKeptBytes || bytes > kMostKeptBytes ||
      isAddressSpaceLimited())
    return freeBlock(data);
  // Whole huge pages, so that none is split, and the header stays.
  constexpr size_t kHugePage = 2 << 20;
  size_t gap = -reinterpret_cast<uintptr_t>(data) % kHugePage;
  if (madvise(static_cast<char *>(data) + gap,
              (bytes - gap) / kHugePage * kHugePage, MADV_FREE) != 0)
    return freeBlock(data);
  freeBlock(keptBlock.exchange(data));
}
