//===- HostLaunch.cpp - Running a kernel on the CPU -----------------------===//

#include "../Launch.h"
#include "Threads.h"
#include "Tiling.h"
#include "Transposition.h"

using namespace subfloor::runtime;

/// A thread must have this many bytes to read and write to be worth waking.
constexpr int64_t kBytesPerThread = 1 << 20;
constexpr int64_t kChunksPerThread = 8;

/// Calls `run(first, end, scratch)` on parts of a range, which are multiples of
/// `grain`. Each thread has `scratchBytes` to itself.
template <typename Run>
static int32_t runInChunks(const SubfloorContext &context, int64_t traffic,
                           int64_t count, int64_t grain, int64_t scratchBytes,
                           Run run) {
  int64_t numThreads = std::max<int64_t>(traffic / kBytesPerThread, 1);
  if (numThreads > 1)
    numThreads = std::min<int64_t>(numThreads, getNumThreads(context));
  std::unique_ptr<char[]> scratch(
      scratchBytes ? new char[numThreads * scratchBytes] : nullptr);
  if (numThreads == 1)
    return run(0, count, scratch.get());

  int64_t chunk = (count / (numThreads * kChunksPerThread) / grain + 1) * grain;
  std::vector<int32_t> failures(numThreads);
  parallelFor(numThreads, (count + chunk - 1) / chunk,
              [&](unsigned thread, int64_t index) {
                int64_t first = index * chunk;
                failures[thread] =
                    getFirstFailure(failures[thread],
                                    run(first, std::min(first + chunk, count),
                                        scratch.get() + thread * scratchBytes));
              });
  int32_t failure = 0;
  for (int32_t other : failures)
    failure = getFirstFailure(failure, other);
  return failure;
}

int32_t subfloor::runtime::launchOnHost(const SubfloorContext &context,
                                        const KernelLayout &layout,
                                        const LoopNest &nest, HostKernel kernel,
                                        HostKernel uniformKernel) {
  if (unsigned across = findTransposedLoop(layout, nest)) {
    Transposition tiles(layout, nest, across, kernel);
    return runInChunks(context, tiles.getTraffic(), tiles.getNumTiles(),
                       /*grain=*/1, tiles.getScratchBytes(),
                       [&](auto... part) { return tiles.run(part...); });
  }
  // Chunks that are multiples of a buffer start aligned, and end on a whole
  // vector.
  Tiling tiling(layout, nest, kernel, uniformKernel);
  return runInChunks(context, tiling.getTraffic(), tiling.getNumRows(),
                     kBufferElements, tiling.getScratchBytes(),
                     [&](auto... part) { return tiling.run(part...); });
}
