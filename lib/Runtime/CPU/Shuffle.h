//===- Shuffle.h - Gathering by byte shuffles -------------------*- C++ -*-===//
//
// If the elements that belong in one vector lie close together, a shuffle picks
// them all from a small window of memory. That covers short strides, reversed
// rows, and a column whose elements are each repeated along a short row.
//
// As all cells are alike, one table of indices serves every vector: a vector
// that starts `phase` bytes into a cell takes its indices from `table + phase`.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_RUNTIME_CPU_SHUFFLE_H
#define SUBFLOOR_LIB_RUNTIME_CPU_SHUFFLE_H

#include "Line.h"

#include <optional>
#include <vector>

namespace subfloor::runtime {

class Shuffle {
public:
  /// The bytes in the widest vector that this CPU can shuffle freely: 64 with
  /// AVX-512 VBMI, 16 with SSSE3 or NEON, and otherwise 0.
  static int64_t getWidestVector();

  /// Plans to gather up to `maxCells` at a time, if the elements of `line` lie
  /// close enough for vectors of `width` bytes.
  static std::optional<Shuffle> plan(const Line &line, int64_t maxCells,
                                     int64_t width = getWidestVector());

  /// Gathers `count` cells of the line at `data`, from cell `first` on. It
  /// writes whole vectors, and reads nothing before or after the line.
  void gather(char *buffer, const char *data, int64_t first, int64_t count,
              bool prefetchesNext) const;

  /// Where one vector comes from.
  struct Step {
    int32_t windowOffset, phase;
  };
  struct Job;

private:
  void (*loop)(const Job &);
  int64_t width, cellBytes, cellStride;
  /// The offsets of the first and the last window that lie within the line.
  int64_t firstWindow, lastWindow;
  std::vector<uint8_t> table;
  std::vector<Step> steps;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_SHUFFLE_H
