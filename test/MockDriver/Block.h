//===- Block.h - The threads of one block -----------------------*- C++ -*-===//

#ifndef SUBFLOOR_TEST_MOCKDRIVER_BLOCK_H
#define SUBFLOOR_TEST_MOCKDRIVER_BLOCK_H

#include <cstdint>
#include <string>

/// Runs one thread of a kernel.
using ThreadFn = void (*)(void **parameters, unsigned block, unsigned thread);

struct ThreadBlock {
  ThreadFn function;
  void **parameters;
  unsigned index, numThreads;
  bool hasBarriers;
};

/// A request is one load or store of global memory by one warp. A GPU moves
/// each 32-byte sector that it touches.
struct Traffic {
  struct Counts {
    uint64_t requests = 0, sectors = 0;
  } loads, stores;

  std::string describe() const;
};

/// Runs the threads in turn, each up to its next barrier. Adds the accesses
/// that they report to `traffic`. Only one block may run at a time.
void runBlock(const ThreadBlock &block, Traffic &traffic);

/// Kernels call these two. `site` numbers the instruction.
void waitAtBarrier();
void noteAccess(uint64_t site, uint64_t isStore, uint64_t address,
                uint64_t bytes);

#endif // SUBFLOOR_TEST_MOCKDRIVER_BLOCK_H
