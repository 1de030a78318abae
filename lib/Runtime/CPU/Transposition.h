//===- Transposition.h - Tiles for transposed inputs ------------*- C++ -*-===//
//
// Along the inner loop, each element of a transposed input is on a different
// cache line. So the nest runs in tiles, and each tile of that input is first
// transposed into a buffer, which uses every line in full.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_RUNTIME_CPU_TRANSPOSITION_H
#define SUBFLOOR_LIB_RUNTIME_CPU_TRANSPOSITION_H

#include "Tiling.h"

namespace subfloor::runtime {

/// The loop along which a transposed input is contiguous, or 0 if there is no
/// such input or the nest is too small for tiles.
unsigned findTransposedLoop(const KernelLayout &layout, const LoopNest &nest);

class Transposition {
public:
  Transposition(const KernelLayout &layout, const LoopNest &nest,
                unsigned across, HostKernel kernel);
  Transposition(const Transposition &) = delete;
  Transposition &operator=(const Transposition &) = delete;

  int64_t getNumTiles() const;
  /// The bytes that the kernel reads and writes in all.
  int64_t getTraffic() const;
  /// The bytes of buffer that each thread needs.
  int64_t getScratchBytes() const;

  int32_t run(int64_t firstTile, int64_t endTile, char *scratch) const;

private:
  bool needsBuffer(unsigned operand) const;
  int64_t getTileExtent(unsigned dim) const;
  int64_t countTiles(unsigned dim) const;
  int32_t runTile(int64_t index, char *scratch) const;

  const KernelLayout &layout;
  const LoopNest &nest;
  unsigned across;
  /// One row of a tile, once all its operands are contiguous.
  LoopNest row;
  Tiling rowTiling;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_TRANSPOSITION_H
