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

  /// Returns nothing unless the elements of `line` lie close enough for vectors
  /// of `width` bytes.
  static std::optional<Shuffle> plan(const Line &line,
                                     int64_t width = getWidestVector());

  /// Gathers `count` cells of the line at `data`, from cell `first` on. It
  /// writes whole vectors, and reads nothing before or after the line.
  void gather(char *buffer, const char *data, int64_t first, int64_t count,
              bool prefetchesNext) const;

private:
  struct Job {
    char *buffer;
    const char *data;
    /// The offset of the first vector's window from `data`.
    int64_t offset, numVectors;
    /// How far ahead of a window to prefetch, or 0.
    int64_t ahead;
  };
  /// The instruction sets, for vectors of 16 and of 64 bytes.
  struct Narrow;
  struct Wide;
  using Loop = void (*)(const Shuffle &, const Job &);

  template <typename Isa, int Window>
  void run(const Job &job) const;
  template <typename Isa, int Window>
  static Loop getLoop(int64_t window);

  Loop loop;
  int64_t width, cellBytes, cellStride;
  /// The phase repeats after `period` vectors, `periodStride` bytes further on.
  int64_t period, periodStride;
  /// From the cell in which a vector starts to its window.
  int64_t windowOffset;
  /// The offsets of the first and the last window that lie within the line.
  int64_t firstWindow, lastWindow;
  std::vector<uint8_t> table;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_SHUFFLE_H
