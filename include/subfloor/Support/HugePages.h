//===- HugePages.h - Fewer page faults --------------------------*- C++ -*-===//

#ifndef SUBFLOOR_SUPPORT_HUGEPAGES_H
#define SUBFLOOR_SUPPORT_HUGEPAGES_H

#include <cstddef>
#include <cstdint>

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace subfloor {

/// Asks that a large block of new memory get huge pages, which fault 512 times
/// less often.
inline void adviseHugePages(char *block, size_t bytes) {
#ifdef __linux__
  constexpr size_t kWorthwhile = 4 << 20;
  if (bytes < kWorthwhile)
    return;
  size_t intoPage = reinterpret_cast<uintptr_t>(block) % sysconf(_SC_PAGESIZE);
  madvise(block - intoPage, bytes + intoPage, MADV_HUGEPAGE);
#endif
}

} // namespace subfloor

#endif // SUBFLOOR_SUPPORT_HUGEPAGES_H
