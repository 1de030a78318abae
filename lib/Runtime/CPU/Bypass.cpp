//===- Bypass.cpp - When stores go past the cache -------------------------===//

#include "Bypass.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace subfloor;
using namespace subfloor::runtime;

/// The traffic beyond which results would leave the cache before any use.
static int64_t getCacheBytes() {
  // A larger last-level cache is shared out among many cores.
  constexpr long kLargest = 32 << 20;
  static const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
  return bytes > 0 ? std::min(bytes, kLargest) : kLargest;
}

/// Whether the page of `address` has been used. The system clears a new page
/// on first use, which leaves it in the cache.
static bool isResident(char *address) {
  unsigned char status = 0;
  address -= reinterpret_cast<uintptr_t>(address) % sysconf(_SC_PAGESIZE);
  return mincore(address, 1, &status) != 0 || (status & 1);
}

static bool shouldBypass(const KernelLayout &layout, const LoopNest &nest,
                         unsigned output) {
  // A load waits for a store just before it whose address has the same low 12
  // bits, and a store that bypasses the cache takes long.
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
