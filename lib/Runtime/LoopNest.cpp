//===- LoopNest.cpp - Loops over strided operands -------------------------===//

#include "LoopNest.h"

#include <algorithm>

using namespace subfloor::runtime;

void LoopNest::swapLoops(unsigned a, unsigned b) {
  std::swap(sizes[a], sizes[b]);
  for (unsigned i = 0; i < numOperands; ++i)
    std::swap(operands[i].strides[a], operands[i].strides[b]);
}

void LoopNest::simplify() {
  Operand *begin = operands, *end = operands + numOperands;
  const int64_t *order = operands[std::max(numOperands, 1U) - 1].strides;
  if (rank == 1 && order[0] > 0 && sizes[0] > 1)
    return;
  for (unsigned dim = 0; dim < rank; ++dim) {
    if (order[dim] >= 0)
      continue;
    for (Operand *operand = begin; operand != end; ++operand) {
      operand->data += operand->strides[dim] * (sizes[dim] - 1);
      operand->strides[dim] = -operand->strides[dim];
    }
  }
  for (unsigned sorted = 1; sorted < rank; ++sorted)
    for (unsigned dim = sorted; dim > 0 && order[dim] < order[dim - 1]; --dim)
      swapLoops(dim, dim - 1);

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

LoopNest LoopNest::select(const int32_t *indices, unsigned count) const {
  LoopNest part(0, sizes);
  part.numOperands = count;
  for (unsigned i = 0; i < count; ++i)
    part.operands[i].data = operands[indices[i]].data;
  for (unsigned dim = 0; dim < rank; ++dim) {
    bool isStepped = false;
    for (unsigned i = 0; i < count; ++i) {
      part.operands[i].strides[part.rank] = operands[indices[i]].strides[dim];
      isStepped |= operands[indices[i]].strides[dim] != 0;
    }
    if (isStepped)
      part.sizes[part.rank++] = sizes[dim];
  }
  return part;
}

/// This asks that each loop step beyond all that the loops with shorter strides
/// reach. Any view that slicing and transposing can make passes.
static bool hasDistinctElements(const LoopNest &nest, const int64_t *strides,
                                int64_t elementBytes) {
  for (unsigned dim = 0; dim < nest.rank; ++dim) {
    int64_t reach = elementBytes;
    for (unsigned inner = 0; inner < nest.rank; ++inner)
      if (inner != dim && std::abs(strides[inner]) <= std::abs(strides[dim]))
        reach += std::abs(strides[inner]) * (nest.sizes[inner] - 1);
    if (nest.sizes[dim] > 1 && std::abs(strides[dim]) < reach)
      return false;
  }
  return true;
}

bool LoopNest::canWriteLast(const KernelLayout &layout) const {
  unsigned last = numOperands - 1;
  const Operand &output = operands[last];
  Span span = getSpan(last, layout.elementBytes[last]);
  if (span.bytes == 0)
    return true;
  for (unsigned i = 0; i < last; ++i) {
    const Operand &other = operands[i];
    bool isSameInput =
        i < layout.numInputs && other.data == output.data &&
        layout.elementBytes[i] == layout.elementBytes[last] &&
        std::equal(other.strides, other.strides + rank, output.strides);
    if (!isSameInput && span.overlaps(getSpan(i, layout.elementBytes[i])))
      return false;
  }
  return hasDistinctElements(*this, output.strides, layout.elementBytes[last]);
}
