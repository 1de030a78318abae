//===- NumPy.cpp - NumPy's C API and its dtypes ---------------------------===//

// This file holds the API's table of functions.
#undef NO_IMPORT_ARRAY
#include "NumPy.h"

#include "Call.h"
#include "subfloor/Runtime/HostMemory.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/bit.h"

#include <cstring>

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
