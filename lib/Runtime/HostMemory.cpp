//===- HostMemory.cpp - The runtime's own allocator -----------------------===//

#include "subfloor/Runtime/HostMemory.h"

#include "subfloor/Support/HugePages.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <sys/resource.h>

using namespace subfloor;
using namespace subfloor::runtime;

constexpr size_t kAlignment = 64;
/// From this size on, `malloc` gives freed pages back to the system.
constexpr size_t kLeastKeptBytes = 128 << 10;
/// Kept pages count as resident, and some programs watch that figure.
constexpr size_t kMostKeptBytes = 256 << 20;
constexpr size_t kMostKeptBlocks = 8;

namespace {

/// Lies just before the data.
struct Header {
  void *block;
  size_t capacity;
};

/// Access to the freed blocks that are kept for reuse. It never waits, as
/// `fork` could leave the lock held, so it may be refused.
class KeptBlocks {
public:
  KeptBlocks() : isGranted(!isBusy.exchange(true, std::memory_order_acquire)) {}
  ~KeptBlocks() {
    if (isGranted)
      isBusy.store(false, std::memory_order_release);
  }
  explicit operator bool() const { return isGranted; }

  /// A block of `bytes` or a little more, or null.
  void *take(size_t bytes);
  /// Frees the oldest blocks until `bytes` more would be within the limit.
  void makeRoom(size_t bytes);
  void add(void *data);

private:
  void *remove(size_t index);

  static inline std::atomic<bool> isBusy;
  /// The oldest first.
  static inline void *blocks[kMostKeptBlocks];
  static inline size_t numBlocks, totalBytes;
  bool isGranted;
};

} // namespace

static Header &getHeader(const void *data) {
  return static_cast<Header *>(const_cast<void *>(data))[-1];
}

size_t runtime::getCapacity(const void *data) {
  return getHeader(data).capacity;
}

static void freeBlock(void *data) { std::free(getHeader(data).block); }

void *KeptBlocks::remove(size_t index) {
  void *data = blocks[index];
  std::copy(blocks + index + 1, blocks + numBlocks--, blocks + index);
  totalBytes -= getCapacity(data);
  return data;
}

void *KeptBlocks::take(size_t bytes) {
  for (size_t index = numBlocks; index-- > 0;)
    if (getCapacity(blocks[index]) - bytes <= bytes / 8)
      return remove(index);
  return nullptr;
}

void KeptBlocks::makeRoom(size_t bytes) {
  while (numBlocks > 0 && bytes > kMostKeptBytes - totalBytes)
    freeBlock(remove(0));
}

void KeptBlocks::add(void *data) {
  makeRoom(getCapacity(data));
  if (numBlocks == kMostKeptBlocks)
    freeBlock(remove(0));
  blocks[numBlocks++] = data;
  totalBytes += getCapacity(data);
}

/// Under such a limit, a kept block could make another allocation fail.
static bool isAddressSpaceLimited() {
  rlimit space, data;
  return getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur != RLIM_INFINITY ||
         getrlimit(RLIMIT_DATA, &data) != 0 || data.rlim_cur != RLIM_INFINITY;
}

void *runtime::allocateOnHost(size_t bytes, bool isZeroed) {
  if (bytes >= kLeastKeptBytes) {
    if (KeptBlocks kept; kept) {
      if (void *data = isZeroed ? nullptr : kept.take(bytes))
        return data;
      kept.makeRoom(bytes);
    }
  }
  // Aligns by hand, as only `calloc` gives zeros without touching them.
  size_t total = bytes + sizeof(Header) + kAlignment;
  auto allocate = [&] {
    return static_cast<char *>(isZeroed ? std::calloc(total, 1)
                                        : std::malloc(total));
  };
  char *block = allocate();
  if (!block) {
    if (KeptBlocks kept; kept)
      kept.makeRoom(kMostKeptBytes);
    block = allocate();
  }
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
  // The system may take the pages back. This names only whole huge pages, so
  // that none is split and the header survives.
  constexpr size_t kHugePage = 2 << 20;
  size_t gap = -reinterpret_cast<uintptr_t>(data) % kHugePage;
  bool mayKeep = bytes < 2 * kHugePage ||
                 madvise(static_cast<char *>(data) + gap,
                         (bytes - gap) / kHugePage * kHugePage, MADV_FREE) == 0;
  if (KeptBlocks kept; kept && mayKeep)
    kept.add(data);
  else
    freeBlock(data);
}
