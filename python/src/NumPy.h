//===- NumPy.h - NumPy's C API and its dtypes -------------------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_NUMPY_H
#define SUBFLOOR_PYTHON_NUMPY_H

#include "subfloor/Support/DTypeInfo.h"

#include <nanobind/nanobind.h>
#include <numpy/ndarrayobject.h>
#include <numpy/ufuncobject.h>

#include <optional>

namespace subfloor::python {

namespace nb = nanobind;

/// Must come before any other use of NumPy.
void initializeNumPy();

/// NumPy's name for `dtype`. Only bfloat16 imports ml_dtypes, which has it.
nb::handle getNumPyDType(SubfloorDType dtype);

/// Whether ml_dtypes has been imported, without which no array is bfloat16.
bool isBFloat16Known();

/// The inverse of `getNumPyDType`, given the number of a type.
std::optional<SubfloorDType> findDType(int typeNumber);

/// The dtype of anything that `numpy.dtype` takes, or a TypeError.
SubfloorDType getDType(nb::handle dtypeLike);

/// Copies the element of a scalar of NumPy's, if it is a plain integer or
/// float.
std::optional<SubfloorDType> readScalar(nb::handle scalar, uint64_t &bits);

/// Takes the dtype of `tensor` as given. Fails if the bytes are swapped or a
/// stride is no whole number of elements.
bool describe(PyArrayObject *array, SubfloorTensor &tensor);

/// An array with the shape and strides of `tensor`, whose `data` it sets. One
/// that `isLarge` has the runtime's memory, which is kept for reuse.
nb::object allocateInNumPy(SubfloorTensor &tensor, bool isRowMajor,
                           bool isLarge);

/// An array over host memory that `owner` keeps alive.
nb::object viewInNumPy(const SubfloorTensor &tensor, nb::object owner);

inline PyArray_Descr *getDescr(SubfloorDType dtype) {
  return reinterpret_cast<PyArray_Descr *>(getNumPyDType(dtype).ptr());
}

inline PyArrayObject *asNumPy(nb::handle array) {
  return reinterpret_cast<PyArrayObject *>(array.ptr());
}

/// Takes over what a C API function returned, or throws the error that it set.
inline nb::object check(PyObject *result) {
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_NUMPY_H
