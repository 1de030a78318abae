//===- Block.cpp - The threads of one block -------------------------------===//
//
// In a kernel with barriers each thread is a fiber. It runs as far as it can
// before the next one starts, so a barrier that is missing gives wrong results.
//
//===----------------------------------------------------------------------===//

#include "Block.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FormatVariadic.h"

#include <array>
#include <deque>
#include <map>
#include <set>
#include <ucontext.h>

constexpr unsigned kThreadsPerWarp = 32, kSectorBytes = 32;

namespace {

struct Fiber {
  ucontext_t context;
  std::array<char, 64 << 10> stack;
};

struct Scheduler {
  const ThreadBlock *block;
  unsigned thread, numWaiting;
  ucontext_t context;
  std::deque<Fiber> fibers;
  /// The sectors of each request, by whether it stores, its site and its warp.
  /// No kernel has a load or store of global memory in a loop.
  std::map<std::tuple<bool, uint64_t, unsigned>, std::set<uint64_t>> requests;
};

} // namespace

static Scheduler &scheduler = *new Scheduler;

void waitAtBarrier() {
  ++scheduler.numWaiting;
  swapcontext(&scheduler.fibers[scheduler.thread].context, &scheduler.context);
}

void noteAccess(uint64_t site, uint64_t isStore, uint64_t address,
                uint64_t bytes) {
  std::set<uint64_t> &sectors =
      scheduler.requests[{isStore, site, scheduler.thread / kThreadsPerWarp}];
  for (uint64_t byte = 0; byte < bytes; ++byte)
    sectors.insert((address + byte) / kSectorBytes);
}

static void runThread() {
  const ThreadBlock &block = *scheduler.block;
  block.function(block.parameters, block.index, scheduler.thread);
}

static void runFibers(unsigned numThreads) {
  scheduler.fibers.resize(numThreads);
  for (Fiber &fiber : scheduler.fibers) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack.data(), 0, fiber.stack.size()};
    fiber.context.uc_link = &scheduler.context;
    makecontext(&fiber.context, runThread, 0);
  }
  do {
    scheduler.numWaiting = 0;
    for (scheduler.thread = 0; scheduler.thread < numThreads;
         ++scheduler.thread)
      swapcontext(&scheduler.context,
                  &scheduler.fibers[scheduler.thread].context);
  } while (scheduler.numWaiting == numThreads);
  if (scheduler.numWaiting != 0)
    llvm::report_fatal_error("only some threads of a block reached a barrier");
}

void runBlock(const ThreadBlock &block, Traffic &traffic) {
  scheduler.block = &block;
  if (block.hasBarriers)
    runFibers(block.numThreads);
  else
    for (scheduler.thread = 0; scheduler.thread < block.numThreads;
         ++scheduler.thread)
      runThread();

  for (const auto &[key, sectors] : scheduler.requests) {
    Traffic::Counts &counts =
        std::get<bool>(key) ? traffic.stores : traffic.loads;
    ++counts.requests;
    counts.sectors += sectors.size();
  }
  scheduler.requests.clear();
}

std::string Traffic::describe() const {
  return llvm::formatv(
      "loads {0} sectors in {1} requests, and stores {2} in {3}", loads.sectors,
      loads.requests, stores.sectors, stores.requests);
}
