//===- Tiling.h - Cutting a loop nest into runs -----------------*- C++ -*-===//
//
// A kernel handles whole vectors of contiguous elements and nothing else. This
// cuts any loop nest into such runs, and passes what is not contiguous through
// small buffers. So one kernel serves every shape, rank and stride.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_RUNTIME_CPU_TILING_H
#define SUBFLOOR_LIB_RUNTIME_CPU_TILING_H

#include "../LoopNest.h"

#include <algorithm>
#include <memory>

namespace subfloor::runtime {

/// The elements in an operand's buffer: a few of these stay in the L1 cache.
inline constexpr int64_t kBufferElements = 1024;

/// A kernel returns the number of its first failed check, or 0. This combines
/// two such statuses.
inline int32_t getFirstFailure(int32_t a, int32_t b) {
  return a && b ? std::min(a, b) : a | b;
}

/// How a nest is cut up. The loops inside `splitDim` form a row, and a tile is
/// a run of rows along `splitDim`. Mostly that is loop 0, and a row is one
/// element.
class Tiling {
public:
  Tiling(const KernelLayout &layout, const LoopNest &nest, HostKernel general,
         HostKernel uniform);

  int64_t getNumRows() const { return nest.getNumElements() / rowLength; }
  /// The bytes that the kernel reads and writes in all.
  int64_t getTraffic() const { return traffic; }
  /// The bytes of buffer that each thread needs.
  int64_t getScratchBytes() const { return scratchBytes; }

  int32_t run(int64_t firstRow, int64_t endRow, char *scratch) const;
  /// Runs any number of elements that need no buffer.
  int32_t runContiguous(char *const *data, int64_t count) const;

private:
  struct Buffer {
    unsigned operand;
    int64_t scratchOffset;
    /// The offset in bytes of each element from the start of its tile. Null if
    /// the whole tile is one repeated element.
    std::unique_ptr<int64_t[]> offsets;
  };
  /// What a buffer holds, so that a repeating tile is gathered once.
  struct Contents {
    const char *source;
    int64_t count;
  };

  bool hasStrides(unsigned operand, int64_t innermost) const;
  void addBuffer(unsigned operand);
  bool shouldBypassCache() const;
  int32_t runBuffered(char *const *data, int64_t count, char *scratch,
                      Contents *contents) const;

  int32_t runVectors(char *const *data, int64_t first, int64_t count,
                     bool bypass) const;
  int32_t runPadded(char *const *data, int64_t first, int64_t count) const;

  const KernelLayout &layout;
  const LoopNest &nest;
  HostKernel kernel;
  unsigned splitDim = 0;
  int64_t rowLength = 1, rowsPerTile = INT64_MAX;
  int64_t traffic = 0, scratchBytes = 0;
  /// For each operand, the bytes between the elements that the kernel sees, or
  /// 0 if it reads only one.
  int64_t steps[kMaxOperands];
  std::vector<Buffer> buffers;
  bool isInPlace = false, bypassCache;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_TILING_H
