//===- Elementwise.h - The arrays of an elementwise call --------*- C++ -*-===//
//
// An elementwise kernel has no shapes, so each call works out what NumPy would:
// the broadcast of the operands, and the memory order of the results.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_PYTHON_ELEMENTWISE_H
#define SUBFLOOR_PYTHON_ELEMENTWISE_H

#include "View.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace subfloor::python {

/// An array, a list, a scalar of NumPy's, or a Python `int` or `float`.
class Operand {
public:
  explicit Operand(nb::handle value);

  /// Whether this is a Python number, which has no dtype until it is promoted.
  bool isNumber() const { return !view && !scalarDType; }

  /// Whether this is a number of Python's or NumPy's other than zero.
  bool isNonZeroNumber() const;

  /// Requires that this is no number.
  SubfloorDType getDType() const {
    return view ? view->getTensor().dtype : *scalarDType;
  }

  /// A number has the shape of a scalar.
  llvm::ArrayRef<int64_t> getShape() const {
    return view ? python::getShape(view->getTensor())
                : llvm::ArrayRef<int64_t>();
  }

  /// What `ufunc.resolve_dtypes` takes: a dtype, `int` or `float`.
  nb::handle getType() const {
    return isNumber() ? value.type() : getNumPyDType(getDType());
  }

  /// Numbers the results of `getType`.
  unsigned getTypeIndex() const {
    return isNumber() ? kNumDTypes + PyFloat_CheckExact(value.ptr())
                      : getDType();
  }
  static constexpr unsigned kNumTypes = kNumDTypes + 2;

private:
  friend class ElementwiseCall;

  void describe(SubfloorDType numberDType, SubfloorTensor &tensor);

  nb::handle value;
  /// Owns `value` if that is a conversion of what the caller gave.
  nb::object converted;
  std::optional<View> view;
  /// Set for a scalar of NumPy's that is read without making an array of it.
  std::optional<SubfloorDType> scalarDType;
  /// The element of a number, or of such a scalar.
  uint64_t bits = 0;
};

/// The operands and the buffers of one call, which must outlive this.
class ElementwiseCall {
public:
  /// Runs the kernel on `size` elements, which is never 0.
  using Launch = llvm::function_ref<void(
      const SubfloorTensor *arguments, SubfloorTensor *results, int64_t size)>;

  /// `out` is None, the buffer of the one result, or a tuple with a buffer or
  /// None for each result.
  ElementwiseCall(llvm::ArrayRef<PyObject *> values, nb::handle out,
                  size_t numResults);

  /// Fails unless the arrays need no help from `_elementwise.py`.
  bool addArrays(Caller &caller) const;

  llvm::ArrayRef<Operand> getOperands() const { return operands; }

  /// Converts operand `i`, if it is a number, to `numberDTypes[i]`, and
  /// broadcasts the operands.
  void prepare(llvm::ArrayRef<SubfloorDType> numberDTypes,
               llvm::ArrayRef<SubfloorDType> resultDTypes);

  /// Whether each buffer has the dtype and shape of its prepared result.
  bool doBuffersFit() const;

  /// Follows `prepare`. Allocates the results that have no buffer, and throws
  /// if one does not fit. Returns the one result, or a tuple.
  nb::object run(ArrayKind kind, const Queue *queue, Launch launch);

private:
  struct Output {
    explicit Output(nb::handle out);

    nb::object array;
    std::optional<View> buffer;
  };

  llvm::SmallVector<Operand, 4> operands;
  llvm::SmallVector<Output, 4> outputs;
  llvm::SmallVector<SubfloorTensor, 4> arguments, results;
};

/// Whether `tensor` has one element, whatever its rank.
inline bool isSingleElement(const SubfloorTensor &tensor) {
  return llvm::all_of(getShape(tensor), [](int64_t n) { return n == 1; });
}

/// Whether a call on `size` elements comes from Dask, which learns the dtypes
/// of a function by trying it on zeros. Those are no data, so they must not
/// raise.
bool isDTypeProbe(int64_t size);

/// The unranked port of an entry that applies a kernel, as MLIR text.
std::string spellPort(SubfloorDType dtype, bool isCuda);

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_ELEMENTWISE_H
