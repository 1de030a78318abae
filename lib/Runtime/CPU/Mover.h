//===- Mover.h - Between an operand and a dense buffer ----------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_CPU_MOVER_H
#define SUBFLOOR_LIB_RUNTIME_CPU_MOVER_H

#include "Line.h"

namespace subfloor::runtime {

/// Evenly spaced places in memory.
struct Strided {
  char *data;
  int64_t stride;
};

/// Copies `count` runs of `bytes` each.
void copyRuns(Strided to, Strided from, int64_t bytes, int64_t count);

/// Fills `count` runs of `bytes`, each with one element.
void fillRuns(Strided to, Strided from, int64_t elementBytes, int64_t bytes,
              int64_t count);

/// Repeats the first `filled` bytes of `buffer` up to `total`.
void repeat(char *buffer, int64_t filled, int64_t total);

/// These move `count` cells, the first of which is at `data`. They suit any
/// line, but a `Shuffle` is faster where there is one.
void gatherCells(const Line &line, char *buffer, char *data, int64_t count);
void scatterCells(const Line &line, char *buffer, char *data, int64_t count);

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_MOVER_H
