//===- GuardedMemory.h - Memory between two unmapped pages ------*- C++ -*-===//

#ifndef SUBFLOOR_TEST_UNIT_GUARDEDMEMORY_H
#define SUBFLOOR_TEST_UNIT_GUARDEDMEMORY_H

#include <cstdint>
#include <random>
#include <sys/mman.h>
#include <unistd.h>

/// Random odd bytes that begin or end at a page which faults on any access.
class GuardedMemory {
public:
  GuardedMemory(int64_t bytes, bool endsAtGuard, std::mt19937_64 &random) {
    int64_t page = sysconf(_SC_PAGESIZE);
    int64_t usable = (bytes + page - 1) / page * page;
    mappedBytes = usable + 2 * page;
    mapped = static_cast<char *>(mmap(nullptr, mappedBytes, PROT_NONE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(mapped + page, usable, PROT_READ | PROT_WRITE);
    data = mapped + page + (endsAtGuard ? usable - bytes : 0);
    uint64_t value = random();
    for (int64_t i = 0; i < bytes; ++i)
      data[i] = static_cast<char>(
          (value = value * 6364136223846793005 + 1) >> 32 | 1);
  }
  GuardedMemory(const GuardedMemory &) = delete;
  GuardedMemory &operator=(const GuardedMemory &) = delete;
  ~GuardedMemory() { munmap(mapped, mappedBytes); }

  char *getData() const { return data; }

private:
  char *mapped, *data;
  int64_t mappedBytes;
};

#endif // SUBFLOOR_TEST_UNIT_GUARDEDMEMORY_H
