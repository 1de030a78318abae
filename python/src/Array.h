//===- Array.h - Python's arrays as the runtime's tensors -------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_ARRAY_H
#define SUBFLOOR_PYTHON_ARRAY_H

#include "Call.h"
#include "llvm/ADT/ArrayRef.h"

namespace subfloor::python {

/// `subfloor.Array`: memory that the runtime allocated or that DLPack lent.
struct Array {
  /// Owns what a call on `queue` allocated.
  static nb::object adopt(const SubfloorTensor &tensor, const Queue *queue);

  SubfloorTensor tensor;
  Queue queue;
  nb::object owner;
};

/// Describes a NumPy array or an Array for the length of a call. NumPy layouts
/// that a tensor cannot express go through a copy.
class View {
public:
  static View forReading(nb::handle array);
  static View forWriting(nb::handle array);

  /// Ends a successful write.
  void commit() const;

  SubfloorTensor tensor;

private:
  explicit View(nb::handle array);

  nb::handle source;
  nb::object copy;
};

inline llvm::ArrayRef<int64_t> getShape(const SubfloorTensor &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.rank)};
}

/// Throws past the limit of S1.
int32_t checkRank(size_t rank);

/// Sets `data` and `strides` to new memory, and returns its owner: a NumPy
/// array if `inNumPy`, else an Array. `order` lists the dimensions from the
/// outermost in memory, and is empty for row-major.
nb::object allocate(SubfloorTensor &tensor, llvm::ArrayRef<int> order,
                    bool inNumPy, const Queue *queue);

/// An Array's memory as a NumPy array, copied only if it is on a device.
nb::object toNumPy(nb::handle array);

void bindArrays(nb::module_ &module);

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_ARRAY_H
