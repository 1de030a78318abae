//===- View.cpp - Python's arrays as the runtime's tensors ----------------===//

#include "View.h"

#include "Torch.h"
#include "llvm/ADT/STLExtras.h"

using namespace subfloor;
using namespace subfloor::python;

View::View(nb::handle array, Access access) : source(array) {
  if (PyArray_CheckExact(array.ptr())) {
    readNumPy();
  } else if (isTorchTensor(array)) {
    storage = borrowTensor(array, access, tensor, device);
    if (storage.is_valid())
      kind = ArrayKind::Torch;
  } else if (nb::isinstance<Array>(array)) {
    kind = ArrayKind::Other;
    tensor = nb::cast<const Array &>(array).tensor;
  }
  if (kind && access == Access::Write)
    prepareToWrite();
}

void View::readNumPy() {
  std::optional<SubfloorDType> dtype = findDType(PyArray_TYPE(asNumPy(source)));
  if (!dtype || PyArray_NDIM(asNumPy(source)) > SUBFLOOR_MAX_RANK)
    return;
  kind = ArrayKind::NumPy;
  tensor.dtype = *dtype;
  if (describe(asNumPy(source), tensor))
    return;
  copy = source.attr("astype")(getNumPyDType(tensor.dtype));
  describe(asNumPy(copy), tensor);
}

void View::refuse() const {
  if (PyArray_CheckExact(source.ptr())) {
    checkRank(PyArray_NDIM(asNumPy(source)));
    getDType(source.attr("dtype"));
  }
  throw nb::type_error("expected an array");
}

void View::prepareToWrite() {
  if (kind == ArrayKind::NumPy &&
      PyArray_FailUnlessWriteable(asNumPy(source), "out") < 0)
    throw nb::python_error();
  if (llvm::is_contained(getShape(tensor), 0)) {
    // Null would ask the call to allocate.
    static std::max_align_t nothing;
    tensor.data = tensor.data ? tensor.data : &nothing;
    return;
  }
  for (int i = 0; i < tensor.rank; ++i)
    if (tensor.strides[i] == 0 && tensor.shape[i] > 1)
      throw nb::value_error("out is broadcast: its elements share memory");
}

void View::commit() const {
  if (copy.is_valid() && PyArray_CopyInto(asNumPy(source), asNumPy(copy)) < 0)
    throw nb::python_error();
}

bool Caller::add(const View &view) {
  if (!view.isValid() || view.kind == ArrayKind::Other)
    return false;
  if (view.kind == ArrayKind::Torch && kind != ArrayKind::Torch) {
    if (isTorchTracing())
      return false;
    kind = ArrayKind::Torch;
  }
  hasHostArray |= view.device < 0;
  if (view.device >= 0 && !queue)
    queue = getTorchQueue(view.device);
  return queue ? !hasHostArray && queue->device == view.device
               : view.device < 0;
}
