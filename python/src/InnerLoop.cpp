//===- InnerLoop.cpp - Our kernels as the loops of a ufunc ----------------===//

#include "InnerLoop.h"

#include <algorithm>
#include <cstring>

using namespace subfloor;
using namespace subfloor::python;

PyUFuncObject *python::findNumPyUFunc(const Division &division) {
  // Somebody may have wrapped what the `numpy` module itself holds.
  nb::object ufunc = nb::getattr(nb::module_::import_("numpy._core.umath"),
                                 division.name, nb::none());
  if (!PyObject_TypeCheck(ufunc.ptr(), &PyUFunc_Type))
    return nullptr;
  return reinterpret_cast<PyUFuncObject *>(ufunc.ptr());
}

std::optional<DivisionForm> python::findForm(const Division &division,
                                             llvm::ArrayRef<char> types) {
  if (types[0] != NPY_TIMEDELTA) {
    std::optional<SubfloorDType> dtype = findDType(types[0]);
    if (!dtype)
      return std::nullopt;
    return DivisionForm{&division, *dtype, *dtype, *dtype};
  }
  if (types[1] == NPY_DOUBLE)
    return std::nullopt;
  DivisionForm form{&division, SUBFLOOR_INT64, SUBFLOOR_INT64, SUBFLOOR_INT64};
  form.times = types[1] == NPY_TIMEDELTA ? Times::Both : Times::Dividend;
  return form;
}

Row::Row(const DivisionForm &form, char *const *data, npy_intp size,
         const npy_intp *steps)
    : dtype(form.result), numOperands(2 + form.division->getNumResults()),
      size(size), steps(steps) {
  std::copy_n(data, numOperands, this->data);
}

void Row::dropFront(npy_intp count) {
  size -= count;
  for (unsigned i = 0; i < numOperands; ++i)
    data[i] += count * steps[i];
}

bool Row::isParallel() const {
  npy_intp bytes = getInfo(dtype).bytes;
  auto getStart = [&](unsigned i) {
    return data[i] + std::min<npy_intp>(steps[i] * (size - 1), 0);
  };
  auto getEnd = [&](unsigned i) {
    return data[i] + std::max<npy_intp>(steps[i] * (size - 1), 0) + bytes;
  };
  for (unsigned i = 0; i < numOperands; ++i)
    if (steps[i] & (bytes - 1))
      return false;
  for (unsigned result = 2; result < numOperands; ++result) {
    if (steps[result] == 0)
      return false;
    for (unsigned other = 0; other < result; ++other) {
      bool isInPlace = other < 2 && data[other] == data[result] &&
                       steps[other] == steps[result];
      if (!isInPlace && getStart(other) < getEnd(result) &&
          getStart(result) < getEnd(other))
        return false;
    }
  }
  return true;
}

bool Row::hasDivisor(int8_t value) const {
  auto find = [&](auto wanted) {
    for (npy_intp i = 0, end = hasOneDivisor() ? 1 : size; i < end; ++i)
      if (std::memcmp(data[1] + i * steps[1], &wanted, sizeof(wanted)) == 0)
        return true;
    return false;
  };
  switch (getInfo(dtype).bytes) {
  case 1:
    return find(value);
  case 2:
    return find(int16_t{value});
  case 4:
    return find(int32_t{value});
  default:
    return find(int64_t{value});
  }
}

SubfloorStatus Row::run(SubfloorEntry entry, SubfloorContext &context,
                        npy_intp count) const {
  SubfloorTensor tensors[kMaxOperands];
  for (unsigned i = 0; i < numOperands; ++i) {
    SubfloorTensor &tensor = tensors[i];
    tensor.data = data[i];
    tensor.dtype = dtype;
    tensor.place = SUBFLOOR_CPU;
    tensor.rank = 1;
    tensor.shape[0] = count;
    tensor.strides[0] = steps[i] >> llvm::countr_zero(getInfo(dtype).bytes);
  }
  if (hasOneDivisor())
    tensors[1].rank = 0;
  return entry(&context, tensors, tensors + 2);
}

void Row::run(PyUFuncGenericFunction loop, void *state, npy_intp count) const {
  // A loop may advance the pointers that it is given.
  char *copies[kMaxOperands];
  std::copy_n(data, numOperands, copies);
  loop(copies, &count, steps, state);
}
