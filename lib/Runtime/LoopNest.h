//===- LoopNest.h - Loops over strided operands -----------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_LOOPNEST_H
#define SUBFLOOR_LIB_RUNTIME_LOOPNEST_H

#include "subfloor/Runtime/ABI.h"

#include <algorithm>
#include <cstdlib>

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

  void swapLoops(unsigned a, unsigned b);

  /// Orders and directs the loops as the last operand lies in memory, and
  /// merges those that are contiguous in every operand. At least one loop
  /// remains.
  void simplify();

  /// Skips the first `count` iterations of a loop.
  void dropFront(unsigned dim, int64_t count);

  /// A nest of just these operands, without the loops that none steps along.
  LoopNest select(const int32_t *indices, unsigned count) const;

  /// Whether a kernel may write to the operand that was added last: its
  /// elements are distinct, and it overlaps no other operand, except for inputs
  /// that have the very same elements.
  bool canWriteLast(const KernelLayout &layout) const;

  int64_t getNumElements() const;
  Span getSpan(unsigned operand, int64_t elementBytes) const;
};

// Inline, as a short call runs each of these several times.

inline LoopNest::LoopNest(unsigned rank, const int64_t *shape)
    : rank(rank), numOperands(0) {
  std::reverse_copy(shape, shape + rank, sizes);
}

inline void LoopNest::addOperand(void *data, int64_t elementBytes,
                                 const int64_t *strides) {
  Operand &operand = operands[numOperands++];
  operand.data = static_cast<char *>(data);
  // The stride of a dimension that is never stepped along may be anything.
  for (unsigned dim = 0; dim < rank; ++dim)
    operand.strides[dim] =
        strides && sizes[dim] > 1 ? strides[rank - 1 - dim] * elementBytes : 0;
}

inline int64_t LoopNest::getNumElements() const {
  uint64_t count = 1;
  for (unsigned dim = 0; dim < rank; ++dim)
    count *= sizes[dim];
  return static_cast<int64_t>(count);
}

inline Span LoopNest::getSpan(unsigned operand, int64_t elementBytes) const {
  Span span{operands[operand].data, elementBytes};
  if (getNumElements() == 0)
    return {span.begin, 0};
  for (unsigned dim = 0; dim < rank; ++dim) {
    int64_t reach = operands[operand].strides[dim] * (sizes[dim] - 1);
    span.begin += std::min<int64_t>(reach, 0);
    span.bytes += std::abs(reach);
  }
  return span;
}

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_LOOPNEST_H
