//===- NumPy.cpp - NumPy's C API and its dtypes ---------------------------===//

// This file holds the API's table of functions.
#undef NO_IMPORT_ARRAY
#include "NumPy.h"

using namespace subfloor;
using namespace subfloor::python;

/// Indexed by SubfloorDType, and never released.
static nb::handle numPyDTypes[kNumDTypes];

void python::initializeNumPy() {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
  nb::module_::import_("ml_dtypes");
  nb::object makeDType = nb::module_::import_("numpy").attr("dtype");
  for (unsigned i = 0; i < kNumDTypes; ++i)
    numPyDTypes[i] = makeDType(kDTypeInfos[i].name).release();
}

nb::handle python::getNumPyDType(SubfloorDType dtype) {
  return numPyDTypes[dtype];
}

std::optional<SubfloorDType> python::findDType(PyArray_Descr *descr) {
  // `long` and `long long` are two types with the same values.
  int number = descr->type_num;
  if (number == NPY_LONGLONG || number == NPY_ULONGLONG)
    return number == NPY_LONGLONG ? SUBFLOOR_INT64 : SUBFLOOR_UINT64;
  for (unsigned i = 0; i < kNumDTypes; ++i)
    if (auto dtype = static_cast<SubfloorDType>(i);
        getDescr(dtype)->type_num == number)
      return dtype;
  return std::nullopt;
}

SubfloorDType python::getDType(nb::handle dtypeLike) {
  if (dtypeLike.is_none())
    throw nb::type_error("a dtype is required");
  PyArray_Descr *descr = nullptr;
  if (!PyArray_DescrConverter(dtypeLike.ptr(), &descr))
    throw nb::python_error();
  nb::object owner = nb::steal(reinterpret_cast<PyObject *>(descr));
  std::optional<SubfloorDType> dtype = findDType(descr);
  if (!dtype || !PyArray_ISNBO(descr->byteorder))
    nb::raise_type_error("the dtype %s is not supported",
                         nb::str(owner).c_str());
  return *dtype;
}
