//===- HostMemory.cpp - The runtime's own allocator -----------------------===//

#include "subfloor/Runtime/HostMemory.h"

#include "subfloor/Support/HugePages.h"

#include <atomic>
#include <cstdlib>

using namespace subfloor;
using namespace subfloor::runtime;

constexpr size_t kAlignment = 64;
constexpr size_t kMostKeptBytes = size_t{1} << 30;

namespace {
/// Lies just before the data.
struct Header {
  void *block;
  size_t capacity;
};
} // namespace

/// The latest first. There is no lock, which `fork` could leave held.
static std::atomic<void *> keptBlocks[2];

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

static void keepBlock(void *data) {
  for (std::atomic<void *> &kept : keptBlocks)
    if (!(data = kept.exchange(data)))
      return;
  freeBlock(data);
}

/// A large request that finds no block of about its size frees the others, so
/// that they never add to the peak.
static void *takeKeptBlock(size_t bytes, bool isZeroed) {
  for (std::atomic<void *> &kept : keptBlocks) {
    void *data = kept.exchange(nullptr);
    if (data && !isZeroed && getCapacity(data) - bytes <= bytes / 8)
      return data;
    freeBlock(data);
  }
  return nullptr;
}

void *runtime::allocateOnHost(size_t bytes, bool isZeroed) {
  if (bytes >= kLeastKeptBytes)
    if (void *data = takeKeptBlock(bytes, isZeroed))
      return data;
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
  if (bytes < kLeastKeptBytes || bytes > kMostKeptBytes)
    return freeBlock(data);
  // Whole huge pages, so that none is split, and the header stays.
  constexpr size_t kHugePage = 2 << 20;
  size_t gap = -reinterpret_cast<uintptr_t>(data) % kHugePage;
  if (madvise(static_cast<char *>(data) + gap,
              (bytes - gap) / kHugePage * kHugePage, MADV_FREE) != 0)
    return freeBlock(data);
  keepBlock(data);
}
