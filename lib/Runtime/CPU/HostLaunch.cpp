//===- HostLaunch.cpp - Running a kernel on the CPU -----------------------===//

#include "../Launch.h"
#include "Sweep.h"
#include "Threads.h"
#include "Tiling.h"

#include <memory>

using namespace subfloor::runtime;

constexpr int64_t kChunksPerThread = 8;

int32_t subfloor::runtime::launchOnHost(const SubfloorContext &context,
                                        const KernelLayout &layout,
                                        LoopNest &nest, const HostCode &code) {
  Tiling tiling(layout, nest, code);
  int64_t numTiles = tiling.getNumTiles();
  int64_t numThreads =
      std::clamp<int64_t>(tiling.getTraffic() / kBytesPerThread, 1, numTiles);
  if (numThreads > 1)
    numThreads = std::min<int64_t>(numThreads, getNumThreads(context));

  int64_t scratchBytes = tiling.getScratchBytes();
  std::unique_ptr<char[]> storage(
      scratchBytes ? new char[numThreads * scratchBytes + kCacheLine]
                   : nullptr);
  char *scratch =
      storage.get() + -reinterpret_cast<uintptr_t>(storage.get()) % kCacheLine;
  if (numThreads == 1)
    return tiling.run(0, numTiles, scratch);

  int64_t chunk = numTiles / (numThreads * kChunksPerThread) + 1;
  std::vector<int32_t> failures(numThreads);
  parallelFor(numThreads, (numTiles + chunk - 1) / chunk,
              [&](unsigned thread, int64_t index) {
                int64_t first = index * chunk;
                failures[thread] = getFirstFailure(
                    failures[thread],
                    tiling.run(first, std::min(first + chunk, numTiles),
                               scratch + thread * scratchBytes));
              });
  int32_t failure = 0;
  for (int32_t other : failures)
    failure = getFirstFailure(failure, other);
  return failure;
}
