//===- LoopNest.cpp - Loops over strided operands -------------------------===//

#include "LoopNest.h"

#include <algorithm>

using namespace subfloor::runtime;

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
