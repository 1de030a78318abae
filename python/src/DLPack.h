//===- DLPack.h - Lending and borrowing memory ------------------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_DLPACK_H
#define SUBFLOOR_PYTHON_DLPACK_H

#include "Array.h"

#include <nanobind/ndarray.h>

namespace subfloor::python {

std::optional<SubfloorDType> findDType(nb::dlpack::dtype dtype);
std::optional<SubfloorPlace> findPlace(int deviceType);

/// The type and the ordinal.
std::pair<int, int> getDLPackDevice(const Array &array);

Array importCapsule(nb::handle capsule, bool isWritable);

/// `Array.__dlpack__`.
nb::object exportCapsule(const Array &array, nb::handle stream,
                         const nb::kwargs &options);

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_DLPACK_H
