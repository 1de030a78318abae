//===- Buffers.h - Layouts, and copies between places -----------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_BUFFERS_H
#define SUBFLOOR_LIB_RUNTIME_BUFFERS_H

#include "LoopNest.h"
#include "Memory.h"

namespace subfloor::runtime {

/// Fails unless the descriptor has a known dtype and a legal shape. Returns the
/// bytes of its elements.
int64_t checkDescriptor(const SubfloorTensor &tensor);

void setRowMajorStrides(SubfloorTensor &tensor);
bool isRowMajor(const SubfloorTensor &tensor);
bool isAligned(const SubfloorTensor &tensor);
Span getSpan(const SubfloorTensor &tensor);

/// Copies between tensors of one shape and element size, in any places.
void copyTensor(const SubfloorContext &context, const SubfloorTensor &source,
                const SubfloorTensor &target);

/// A copy of a span of memory on the other side of the bus.
class Mirror {
public:
  /// Mirrors nothing: addresses stay as they are.
  Mirror() = default;
  Mirror(const SubfloorContext &context, Span original, SubfloorPlace place);

  /// Where `address`, which lies in the original, is in the copy.
  char *translate(void *address) const;
  void writeBack(const SubfloorContext &context) const;

private:
  Span original;
  Allocation copy;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_BUFFERS_H
