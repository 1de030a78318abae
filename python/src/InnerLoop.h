//===- InnerLoop.h - Our kernels as the loops of a ufunc --------*- C++ -*-===//
//
// A ufunc broadcasts, casts and masks its operands by itself, and hands rows of
// elements to a loop for their dtypes. It may have given up the GIL by then.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_PYTHON_INNERLOOP_H
#define SUBFLOOR_PYTHON_INNERLOOP_H

#include "DivisionKernel.h"

namespace subfloor::python {

/// NumPy's ufunc with the name of `division`, or null.
PyUFuncObject *findNumPyUFunc(const Division &division);

/// The form of our kernel for the loop with these type numbers, if we have one.
std::optional<DivisionForm> findForm(const Division &division,
                                     llvm::ArrayRef<char> types);

inline llvm::ArrayRef<char> getLoopTypes(const PyUFuncObject &ufunc, int loop) {
  return {ufunc.types + static_cast<ptrdiff_t>(loop) * ufunc.nargs,
          static_cast<size_t>(ufunc.nargs)};
}

/// What one call of a loop divides: a dividend, a divisor and the results.
class Row {
public:
  Row(const DivisionForm &form, char *const *data, npy_intp size,
      const npy_intp *steps);

  npy_intp getSize() const { return size; }
  void dropFront(npy_intp count);

  /// Whether the elements can be computed in any order. They cannot in a
  /// reduction or an accumulation, where one result is the next dividend.
  bool isParallel() const;

  bool hasOneDivisor() const { return steps[1] == 0; }

  /// Whether the dividend and the first result have no gaps.
  bool isContiguous() const {
    return steps[0] == getInfo(dtype).bytes && steps[2] == steps[0];
  }

  /// Whether some integer divisor has the bits of `value`.
  bool hasDivisor(int8_t value) const;

  /// Whether some integer divisor can make NumPy's loop raise a flag.
  bool hasRiskyDivisor() const {
    return hasDivisor(0) ||
           (getInfo(dtype).kind == DTypeKind::Signed && hasDivisor(-1));
  }

  /// Runs a kernel of ours on the first `count` elements.
  SubfloorStatus run(SubfloorEntry entry, SubfloorContext &context,
                     npy_intp count) const;

  /// The same with a loop of NumPy's.
  void run(PyUFuncGenericFunction loop, void *state, npy_intp count) const;

private:
  static constexpr unsigned kMaxOperands = 4;

  SubfloorDType dtype;
  unsigned numOperands;
  char *data[kMaxOperands];
  npy_intp size;
  /// In bytes.
  const npy_intp *steps;
};

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_INNERLOOP_H
