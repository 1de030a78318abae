//===- Array.h - The memory of results --------------------------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_ARRAY_H
#define SUBFLOOR_PYTHON_ARRAY_H

#include "Call.h"
#include "llvm/ADT/ArrayRef.h"

namespace subfloor::python {

/// Whose arrays a result is. `Other` stands for `subfloor.Array`.
enum class ArrayKind { NumPy, Torch, Other };

enum class Access { Read, Write };

/// `subfloor.Array`: memory that the runtime allocated or that DLPack lent.
struct Array {
  SubfloorTensor tensor;
  Queue queue;
  nb::object owner;
};

inline llvm::ArrayRef<int64_t> getShape(const SubfloorTensor &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.rank)};
}

/// Sets `data` and `strides` to new memory, and returns its owner. `order`
/// lists the dimensions from the outermost in memory, and is empty for
/// row-major.
nb::object allocate(SubfloorTensor &tensor, llvm::ArrayRef<int> order,
                    ArrayKind kind, const Queue *queue);

/// Frees, when it is released, what a call on `queue` allocated.
nb::object makeOwner(const SubfloorTensor &tensor, const Queue *queue);

/// An array of that `kind`, which is not PyTorch's, over the memory of `owner`.
/// NumPy gets a copy of what is on a device.
nb::object wrap(const SubfloorTensor &tensor, nb::object owner, ArrayKind kind,
                const Queue *queue);

void bindArrays(nb::module_ &module);

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_ARRAY_H
