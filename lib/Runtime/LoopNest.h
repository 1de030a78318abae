//===- LoopNest.h - Loops over strided operands -----------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_LOOPNEST_H
#define SUBFLOOR_LIB_RUNTIME_LOOPNEST_H

#include "subfloor/Runtime/ABI.h"

namespace subfloor::runtime {

/// The bytes from the lowest to the highest that a view touches.
struct Span {
  char *begin = nullptr;
  int64_t bytes = 0;

  bool overlaps(const Span &other) const {
    return bytes && other.bytes && begin < other.begin + other.bytes &&
           other.begin < begin + bytes;
  }
};

/// Dimension 0 is the innermost, and strides are in bytes.
struct LoopNest {
  struct Operand {
    char *data;
    int64_t strides[SUBFLOOR_MAX_RANK];
  };

  unsigned rank, numOperands;
  int64_t sizes[SUBFLOOR_MAX_RANK];
  Operand operands[kMaxOperands];

  /// Starts a nest with no operands over a row-major `shape`.
  LoopNest(unsigned rank, const int64_t *shape);

  /// Adds an operand from row-major strides in elements, or none for all zeros.
  void addOperand(void *data, int64_t elementBytes, const int64_t *strides);

  /// Orders the loops as the last operand lies in memory, and merges those
  /// that are contiguous in every operand. At least one loop remains.
  void simplify();

  /// Skips the first `count` iterations of a loop.
  void dropFront(unsigned dim, int64_t count);

  int64_t getNumElements() const;
  Span getSpan(unsigned operand, int64_t elementBytes) const;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_LOOPNEST_H
