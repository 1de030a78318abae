//===- NumPy.cpp - NumPy's C API and its dtypes ---------------------------===//

// This file holds the API's tables of functions.
#undef NO_IMPORT_ARRAY
#undef NO_IMPORT_UFUNC
#include "NumPy.h"

#include "Call.h"
#include "subfloor/Runtime/HostMemory.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/bit.h"

#include <numpy/arrayscalars.h>

#include <cstring>

using namespace subfloor;
using namespace subfloor::python;

/// Indexed by SubfloorDType, and never released.
static nb::handle numPyDTypes[kNumDTypes];

/// The inverse for NumPy's own types, indexed by their numbers.
static std::optional<SubfloorDType> dtypesByNumber[NPY_NTYPES_LEGACY];

void python::initializeNumPy() {
  if (PyArray_ImportNumPyAPI() < 0 || PyUFunc_ImportUFuncAPI() < 0)
    throw nb::python_error();
  for (unsigned i = 0; i < kNumDTypes; ++i)
    if (auto dtype = static_cast<SubfloorDType>(i); dtype != SUBFLOOR_BFLOAT16)
      dtypesByNumber[getDescr(dtype)->type_num] = dtype;
  // `long` and `long long` are two types with the same values.
  dtypesByNumber[NPY_LONGLONG] = SUBFLOOR_INT64;
  dtypesByNumber[NPY_ULONGLONG] = SUBFLOOR_UINT64;
}

nb::handle python::getNumPyDType(SubfloorDType dtype) {
  nb::handle &known = numPyDTypes[dtype];
  if (!known.is_valid()) {
    if (dtype == SUBFLOOR_BFLOAT16)
      nb::module_::import_("ml_dtypes");
    known = nb::module_::import_("numpy")
                .attr("dtype")(getInfo(dtype).name)
                .release();
  }
  return known;
}

bool python::isBFloat16Known() {
  if (numPyDTypes[SUBFLOOR_BFLOAT16].is_valid())
    return true;
  // A program blocks an import by putting None here.
  PyObject *module =
      PyDict_GetItemString(PyImport_GetModuleDict(), "ml_dtypes");
  return module && module != Py_None;
}

std::optional<SubfloorDType> python::findDType(int typeNumber) {
  if (typeNumber >= 0 && typeNumber < NPY_NTYPES_LEGACY)
    return dtypesByNumber[typeNumber];
  if (isBFloat16Known() && typeNumber == getDescr(SUBFLOOR_BFLOAT16)->type_num)
    return SUBFLOOR_BFLOAT16;
  return std::nullopt;
}

SubfloorDType python::getDType(nb::handle dtypeLike) {
  // NumPy does not know this name until ml_dtypes has been imported.
  if (PyUnicode_Check(dtypeLike.ptr()) &&
      PyUnicode_CompareWithASCIIString(dtypeLike.ptr(), "bfloat16") == 0)
    return SUBFLOOR_BFLOAT16;
  PyArray_Descr *descr = nullptr;
  if (!PyArray_DescrConverter(dtypeLike.ptr(), &descr))
    throw nb::python_error();
  nb::object owner = nb::steal(reinterpret_cast<PyObject *>(descr));
  std::optional<SubfloorDType> dtype = findDType(descr->type_num);
  if (!dtype || !PyArray_ISNBO(descr->byteorder))
    nb::raise_type_error("the dtype %s is not supported",
                         nb::str(owner).c_str());
  return *dtype;
}

std::optional<SubfloorDType> python::readScalar(nb::handle scalar,
                                                uint64_t &bits) {
  // NumPy's own functions for this would add an eighth to a short call.
  for (unsigned i = 0; i < kNumDTypes; ++i) {
    auto dtype = static_cast<SubfloorDType>(i);
    if (!getInfo(dtype).isDivisible() || dtype == SUBFLOOR_BFLOAT16 ||
        Py_TYPE(scalar.ptr()) != getDescr(dtype)->typeobj)
      continue;
    std::memcpy(&bits, &PyArrayScalar_VAL(scalar.ptr(), Byte),
                getInfo(dtype).bytes);
    return dtype;
  }
  return std::nullopt;
}

bool python::describe(PyArrayObject *array, SubfloorTensor &tensor) {
  unsigned bytes = getInfo(tensor.dtype).bytes;
  tensor.data = PyArray_DATA(array);
  tensor.place = SUBFLOOR_CPU;
  tensor.rank = checkRank(PyArray_NDIM(array));
  for (int i = 0; i < tensor.rank; ++i) {
    tensor.shape[i] = PyArray_DIM(array, i);
    npy_intp stride = PyArray_STRIDE(array, i);
    if ((stride & (bytes - 1)) && tensor.shape[i] > 1)
      return false;
    tensor.strides[i] = stride >> llvm::countr_zero(bytes);
  }
  return PyArray_ISNOTSWAPPED(array);
}

/// An array like `tensor`, over `data` or else over memory of its own.
static nb::object makeArray(const SubfloorTensor &tensor, void *data,
                            bool isRowMajor) {
  npy_intp strides[SUBFLOOR_MAX_RANK];
  for (int i = 0; i < tensor.rank && !isRowMajor; ++i)
    strides[i] = static_cast<npy_intp>(
        static_cast<uint64_t>(tensor.strides[i]) * getInfo(tensor.dtype).bytes);
  getNumPyDType(tensor.dtype).inc_ref();
  return check(PyArray_NewFromDescr(&PyArray_Type, getDescr(tensor.dtype),
                                    tensor.rank, tensor.shape,
                                    isRowMajor ? nullptr : strides, data,
                                    data ? NPY_ARRAY_WRITEABLE : 0, nullptr));
}

/// Lets an array own the runtime's memory, so that it can still be resized.
static nb::handle getRuntimeHandler() {
  using namespace runtime;
  auto allocate = [](void *, size_t bytes) {
    return allocateOnHost(bytes, /*isZeroed=*/false);
  };
  auto allocateZeros = [](void *, size_t count, size_t bytes) {
    return allocateOnHost(count * bytes, /*isZeroed=*/true);
  };
  auto resize = [](void *, void *data, size_t bytes) {
    void *moved = allocateOnHost(bytes, /*isZeroed=*/false);
    if (moved && data) {
      std::memcpy(moved, data, std::min(bytes, getCapacity(data)));
      releaseOnHost(data);
    }
    return moved;
  };
  auto release = [](void *, void *data, size_t) {
    if (data)
      releaseOnHost(data);
  };
  static PyDataMem_Handler handler = {
      "subfloor", 1, {nullptr, allocate, allocateZeros, resize, release}};
  static nb::handle capsule =
      check(PyCapsule_New(&handler, "mem_handler", nullptr)).release();
  return capsule;
}

nb::object python::allocateInNumPy(SubfloorTensor &tensor, bool isRowMajor,
                                   bool isLarge) {
  // A handler that the user has set stays.
  nb::object previous;
  if (isLarge && check(PyDataMem_GetHandler()).is(PyDataMem_DefaultHandler))
    previous = check(PyDataMem_SetHandler(getRuntimeHandler().ptr()));
  llvm::scope_exit restore([&] {
    if (previous.is_valid())
      Py_XDECREF(PyDataMem_SetHandler(previous.ptr()));
  });
  nb::object array = makeArray(tensor, nullptr, isRowMajor);
  tensor.data = PyArray_DATA(asNumPy(array));
  return array;
}

nb::object python::viewInNumPy(const SubfloorTensor &tensor, nb::object owner) {
  nb::object view = makeArray(tensor, tensor.data, /*isRowMajor=*/false);
  if (PyArray_SetBaseObject(asNumPy(view), owner.release().ptr()) < 0)
    throw nb::python_error();
  return view;
}
