//===- Bypass.cpp - When stores go past the cache -------------------------===//

#include "Bypass.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace subfloor;
using namespace subfloor::runtime;

/// The size of the last-level cache. A launch that moves more bytes than this
/// evicts its own results, so it gains nothing by caching them.
static int64_t getCacheBytes() {
  // Many cores share a larger cache, so one launch cannot count on all of it.
  constexpr long kLargest = 32 << 20;
  static const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
  return bytes > 0 ? std::min(bytes, kLargest) : kLargest;
}

/// Whether the page of `address` has been touched before. If not, the system
/// will zero it through the cache, and stores that bypass the cache gain
/// nothing.
static bool isResident(char *address) {
  unsigned char status = 0;
  address -= reinterpret_cast<uintptr_t>(address) % sysconf(_SC_PAGESIZE);
  return mincore(address, 1, &status) != 0 || (status & 1);
}

static bool shouldBypass(const KernelLayout &layout, const LoopNest &nest,
                         unsigned output) {
  // The CPU stalls a load behind a pending store whose address has the same low
  // 12 bits ("4K aliasing"), and a store that bypasses the cache is pending for
  // long. That happens if the output is slightly ahead of an input, modulo
  // 4096.
  constexpr uintptr_t kAliasPeriod = 4096, kStoresInFlight = 256;
  const LoopNest::Operand &stored = nest.operands[output];
  for (unsigned i = 0; i < layout.numInputs; ++i) {
    const LoopNest::Operand &loaded = nest.operands[i];
    uintptr_t lead = (reinterpret_cast<uintptr_t>(stored.data) -
                      reinterpret_cast<uintptr_t>(loaded.data)) %
                     kAliasPeriod;
    bool keepsPace =
        std::equal(loaded.strides, loaded.strides + nest.rank, stored.strides);
    // In place, the line is in the cache already.
    if (loaded.data == stored.data ||
        (keepsPace && lead > 0 && lead < kStoresInFlight))
      return false;
  }
  Span span = nest.getSpan(output, layout.elementBytes[output]);
  return isResident(span.begin + span.bytes / 2);
}

uint32_t runtime::chooseBypassingOutputs(const KernelLayout &layout,
                                         const LoopNest &nest,
                                         int64_t traffic) {
  if (traffic < getCacheBytes())
    return 0;
  uint32_t mask = 0;
  for (unsigned i = layout.numInputs; i < layout.numOperands; ++i)
    mask |= uint32_t{shouldBypass(layout, nest, i)} << i;
  return mask;
}
