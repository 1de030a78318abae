//===- Line.h - Evenly spaced cells of an operand ---------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_CPU_LINE_H
#define SUBFLOOR_LIB_RUNTIME_CPU_LINE_H

#include <cstdint>

namespace subfloor::runtime {

/// How the elements of an operand lie along a few loops, innermost first. The
/// loops inside loop `cellRank` form a cell, and that loop steps from cell to
/// cell. Mostly it is loop 0, and a cell is one element.
struct Line {
  int64_t elementBytes;
  unsigned cellRank;
  const int64_t *sizes, *strides;

  int64_t getNumCells() const { return sizes[cellRank]; }
  int64_t getCellStride() const { return strides[cellRank]; }

  /// The stride that loop `dim` has once the line is gathered.
  int64_t getDenseStride(unsigned dim) const {
    int64_t bytes = elementBytes;
    for (unsigned inner = 0; inner < dim; ++inner)
      bytes *= sizes[inner];
    return bytes;
  }
  int64_t getCellBytes() const { return getDenseStride(cellRank); }

  /// Whether the elements all follow each other `step` bytes apart.
  bool hasStep(int64_t step) const {
    for (unsigned dim = 0; dim <= cellRank; step *= sizes[dim++])
      if (strides[dim] != step)
        return false;
    return true;
  }
  bool isDense() const { return hasStep(elementBytes); }
  bool isConstant() const { return hasStep(0); }
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_LINE_H
