//===- LoopNest.cpp - Loops over strided operands -------------------------===//

#include "LoopNest.h"

#include <algorithm>

using namespace subfloor::runtime;

LoopNest::LoopNest(unsigned rank, const int64_t *shape)
    : rank(rank), numOperands(0) {
  std::reverse_copy(shape, shape + rank, sizes);
}

void LoopNest::addOperand(void *data, int64_t elementBytes,
                          const int64_t *strides) {
  Operand &operand = operands[numOperands++];
  operand.data = static_cast<char *>(data);
  // The stride of a dimension that is never stepped along may be anything.
  for (unsigned dim = 0; dim < rank; ++dim)
    operand.strides[dim] =
        strides && sizes[dim] > 1 ? strides[rank - 1 - dim] * elementBytes : 0;
}

void LoopNest::simplify() {
  Operand *begin = operands, *end = operands + numOperands;
  const int64_t *order = end[-1].strides;
  for (unsigned sorted = 1; sorted < rank; ++sorted) {
    for (unsigned dim = sorted;
         dim > 0 && std::abs(order[dim]) < std::abs(order[dim - 1]); --dim) {
      std::swap(sizes[dim], sizes[dim - 1]);
      for (Operand *operand = begin; operand != end; ++operand)
        std::swap(operand->strides[dim], operand->strides[dim - 1]);
    }
  }

  unsigned kept = 0;
  for (unsigned dim = 0; dim < rank; ++dim) {
    if (sizes[dim] == 1)
      continue;
    if (kept && std::all_of(begin, end, [&](const Operand &operand) {
          return operand.strides[dim] ==
                 operand.strides[kept - 1] * sizes[kept - 1];
        })) {
      sizes[kept - 1] *= sizes[dim];
      continue;
    }
    sizes[kept] = sizes[dim];
    for (Operand *operand = begin; operand != end; ++operand)
      operand->strides[kept] = operand->strides[dim];
    ++kept;
  }
  rank = std::max(kept, 1U);
  if (kept)
    return;
  sizes[0] = 1;
  for (Operand *operand = begin; operand != end; ++operand)
    operand->strides[0] = 0;
}

void LoopNest::dropFront(unsigned dim, int64_t count) {
  sizes[dim] -= count;
  for (unsigned i = 0; i < numOperands; ++i)
    operands[i].data += count * operands[i].strides[dim];
}

int64_t LoopNest::getNumElements() const {
  uint64_t count = 1;
  for (unsigned dim = 0; dim < rank; ++dim)
    count *= sizes[dim];
  return static_cast<int64_t>(count);
}

Span LoopNest::getSpan(unsigned operand, int64_t elementBytes) const {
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
