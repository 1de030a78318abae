//===- Tiling.h - Cutting a loop nest into matrices -------------*- C++ -*-===//
//
// A kernel handles a matrix whose rows are contiguous. This cuts any loop nest
// into such tiles, and passes what is not contiguous through small buffers. So
// one kernel serves every shape, rank and stride.
//
// Short loops are joined first, so that a row of the matrix is a `Line` of
// cells. The next loop gives the rows, and the others repeat the matrix.
//
// For example, `a // b` on shapes 1000x3 and 3 is one row of 1000 cells, each
// of 3 elements. `b` repeats along that row, so with 16 lanes the row is folded
// into rows of 96 elements, which all share one buffer that has `b` 32 times.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_RUNTIME_CPU_TILING_H
#define SUBFLOOR_LIB_RUNTIME_CPU_TILING_H

#include "../Launch.h"
#include "Shuffle.h"

namespace subfloor::runtime {

/// A thread must have this many bytes to read and write to be worth waking.
inline constexpr int64_t kBytesPerThread = 1 << 20;

class Tiling {
public:
  /// May reorder the loops of `nest`.
  Tiling(const KernelLayout &layout, LoopNest &nest, const HostCode &code);

  int64_t getNumTiles() const { return numTiles; }
  /// The bytes that the kernel reads and writes in all.
  int64_t getTraffic() const { return traffic; }
  /// The bytes of buffer that each thread needs, from a cache line's start.
  int64_t getScratchBytes() const { return scratchBytes; }

  int32_t run(int64_t firstTile, int64_t endTile, char *scratch) const;

private:
  /// What the buffer of an operand holds.
  enum class Form {
    /// The rows of a tile, or one row if all are the same.
    Rows,
    /// The same, from an input whose columns are contiguous.
    Transposed,
    /// A vector for each row, along which the input is constant.
    Splats,
    /// One fold of a row, along which the input repeats its first cell.
    Fold,
  };
  struct Buffer {
    unsigned operand;
    Form form;
    /// Where it starts in a thread's scratch, and its row stride.
    int64_t offset = 0, pitch = 0;
    /// With `Splats`, the loops of its line: the lanes, and then the rows.
    int64_t splatSizes[2] = {}, splatStrides[2] = {};
    std::optional<Shuffle> shuffle = {};
  };
  struct Tile {
    int64_t firstCell, cells, firstRow, rows;
  };
  /// What is in a buffer, so that a repeating tile is gathered once.
  struct Contents {
    const char *source;
    int64_t cells, rows;
  };

  Line getLine(unsigned operand) const {
    return {layout.elementBytes[operand], cellRank, nest.sizes,
            nest.operands[operand].strides};
  }
  Line getGatheredLine(const Buffer &buffer) const;
  int64_t getRowStride(unsigned operand) const {
    return numRows > 1 ? nest.operands[operand].strides[cellRank + 1] : 0;
  }

  bool isStreaming() const;
  bool shouldJoinNextLoop() const;
  bool shouldUseUniform() const;
  bool isTransposed(unsigned operand, unsigned rowDim) const;
  void chooseRowLoop();
  void chooseForms(bool isUniform);
  int64_t countCellsToAlign(int64_t length) const;
  int64_t chooseFold(int64_t cellBytes) const;
  void chooseTiles();
  void cutRows(int64_t maxCells, bool hasManyRows);
  int64_t findSkew(int64_t alignedCells) const;
  void planBuffers();

  void fill(const Buffer &buffer, char *matrix, const Tile &tile,
            char *to) const;
  int32_t runTile(char *const *matrices, const Tile &tile, char *scratch,
                  Contents *contents) const;
  int32_t sweep(HostOperand *operands, const Tile &tile) const;

  const KernelLayout &layout;
  LoopNest &nest;
  HostKernel rowwise, columnwise;
  unsigned cellRank = 0;
  int64_t cellLength = 1, numCells, numRows;
  /// A row in which an input repeats is folded into rows of so many cells,
  /// which all share that input. This is 0 if rows are not folded.
  int64_t cellsPerFold = 0;
  /// The first tile of a row lacks `skew` cells, so that the rest are aligned.
  int64_t cellsPerTile, rowsPerTile, skew = 0;
  int64_t tilesAcross = 1, tilesDown = 1, numTiles = 1;
  int64_t traffic = 0, scratchBytes = 0;
  uint32_t bypassMask;
  int64_t columnStrides[kMaxOperands];
  std::vector<Buffer> buffers;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_TILING_H
