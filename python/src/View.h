//===- View.h - Python's arrays as the runtime's tensors --------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_VIEW_H
#define SUBFLOOR_PYTHON_VIEW_H

#include "Array.h"

namespace subfloor::python {

/// Describes an array for the length of a call. NumPy layouts that a tensor
/// cannot express go through a copy.
class View {
public:
  /// Takes a NumPy array, an Array or an ordinary PyTorch tensor, with a dtype
  /// and a rank that the runtime has. Anything else leaves it invalid, and is
  /// for `_libraries.py` to convert.
  View(nb::handle array, Access access);

  bool isValid() const { return kind.has_value(); }

  /// Throws unless the view is valid.
  const SubfloorTensor &getTensor() const {
    if (!isValid())
      refuse();
    return tensor;
  }

  /// Ends a successful write.
  void commit() const;

  std::optional<ArrayKind> kind;
  /// The CUDA device, or -1.
  int32_t device = -1;

private:
  void readNumPy();
  [[noreturn]] void refuse() const;
  void prepareToWrite();

  SubfloorTensor tensor;
  nb::handle source;
  /// NumPy's `copy` stands in for `source`. PyTorch's `storage` is its memory.
  nb::object copy, storage;
};

/// Where a call runs, and whose arrays it gives back.
struct Caller {
  /// Takes an array of the call into account. Fails where that is not simple.
  bool add(const View &view);

  const Queue *getQueue() const { return queue ? &*queue : nullptr; }

  ArrayKind kind = ArrayKind::NumPy;
  std::optional<Queue> queue;
  bool hasHostArray = false;
};

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_VIEW_H
