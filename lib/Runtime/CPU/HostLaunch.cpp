//===- HostLaunch.cpp - Running a kernel on the CPU -----------------------===//

#include "../Launch.h"
#include "Mover.h"
#include "Sweep.h"
#include "Threads.h"
#include "Tiling.h"

#include <memory>
#include <utility>

using namespace subfloor::runtime;

constexpr int64_t kChunksPerThread = 8;

/// Runs a nest that is one short row with contiguous outputs, for which
/// planning tiles would take a good part of the time. Returns nothing for any
/// other nest.
static std::optional<int32_t> runShortRow(const KernelLayout &layout,
                                          const LoopNest &nest,
                                          const HostCode &code) {
  constexpr int64_t kMostElements = 4096;
  // Past this, planning a shuffle beats copying a strided input by elements.
  constexpr int64_t kMostGathered = 512;
  if (nest.rank != 1 || nest.sizes[0] > kMostElements)
    return std::nullopt;
  HostOperand operands[kMaxOperands];
  alignas(kCacheLine) char gathered[2 * kMostGathered * sizeof(int64_t)];
  char *spare = gathered;
  bool isUniform = code.uniform;
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    int64_t bytes = layout.elementBytes[i],
            stride = nest.operands[i].strides[0];
    if (nest.sizes[0] == 1 && i >= layout.numInputs)
      stride = bytes;
    char *data = nest.operands[i].data;
    if (stride != bytes && i >= layout.numInputs)
      return std::nullopt;
    if (stride != bytes && stride != 0) {
      int64_t size = nest.sizes[0];
      if (size > kMostGathered || size * bytes > std::end(gathered) - spare)
        return std::nullopt;
      copyRuns({spare, bytes}, {data, stride}, bytes, size);
      data = std::exchange(spare, spare + (size * bytes + kCacheLine - 1) /
                                              kCacheLine * kCacheLine);
      stride = bytes;
    }
    isUniform &= layout.kinds[i] != OperandKind::Divisor || stride == 0;
    operands[i] = {data, stride, 0};
  }
  alignas(kCacheLine) char splats[kMaxOperands][kMaxStepBytes];
  for (unsigned i = 0; i < layout.numInputs; ++i) {
    if (operands[i].columnStride != 0 || isReadOnce(layout, i, isUniform))
      continue;
    int64_t bytes = layout.elementBytes[i];
    fillRuns({splats[i], 0}, {operands[i].data, 0}, bytes, layout.lanes * bytes,
             1);
    operands[i].data = splats[i];
  }
  return Sweep(layout, isUniform ? code.uniform : code.general,
               /*columnwise=*/nullptr, /*bypassMask=*/0)
      .run(operands, nest.sizes[0], 1);
}

int32_t subfloor::runtime::launchOnHost(const SubfloorContext &context,
                                        const KernelLayout &layout,
                                        LoopNest &nest, const HostCode &code) {
  if (std::optional<int32_t> failure = runShortRow(layout, nest, code))
    return *failure;
  Tiling tiling(layout, nest, code);
  int64_t numTiles = tiling.getNumTiles();
  int64_t numThreads =
      std::clamp<int64_t>(tiling.getTraffic() / kBytesPerThread, 1, numTiles);
  if (numThreads > 1)
    numThreads = std::min<int64_t>(numThreads, getNumThreads(context));

  // A short launch cannot afford to allocate.
  int64_t scratchBytes = tiling.getScratchBytes();
  alignas(kCacheLine) char onStack[2048];
  std::unique_ptr<char[]> onHeap;
  char *scratch = onStack;
  if (numThreads * scratchBytes > int64_t{sizeof(onStack)}) {
    onHeap.reset(new char[numThreads * scratchBytes + kCacheLine]);
    scratch =
        onHeap.get() + -reinterpret_cast<uintptr_t>(onHeap.get()) % kCacheLine;
  }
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
