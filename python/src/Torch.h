//===- Torch.h - PyTorch's tensors, without Python's help -------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_TORCH_H
#define SUBFLOOR_PYTHON_TORCH_H

#include "Array.h"

namespace subfloor::python {

/// False for everything until Python has called `use_torch`, which must come
/// before the rest.
bool isTorchTensor(nb::handle value);

/// Whether PyTorch is recording or transforming the operations of this thread.
/// It would miss a call that does not go through a registered operator.
bool isTorchTracing();

/// Throws a TypeError if `isTorchTracing`.
void refuseTracing();

/// Throws a TypeError if `isTorchTracing` and `value` is a list or tuple with a
/// tensor inside. NumPy would read it, and the tracer would keep a constant.
void refuseTracedList(nb::handle value);

/// Describes a tensor for reading or writing, and sets `device` if it is on a
/// GPU. The result keeps the memory alive, even if the tensor is given other
/// data meanwhile. It is null if the access would bypass one of PyTorch's
/// rules.
nb::object borrowTensor(nb::handle value, Access access, SubfloorTensor &tensor,
                        int32_t &device);

/// The current stream of `device`. Before PyTorch 2.10, only Python knows it.
std::optional<Queue> getTorchQueue(int32_t device);

/// A new tensor with the dtype, place, shape and strides of `tensor`, whose
/// `data` it sets. Null if there is no room.
nb::object allocateInTorch(SubfloorTensor &tensor, const Queue *queue);

/// A tensor like `tensor` that takes over the storage of `memory`.
nb::object reinterpretInTorch(nb::handle memory, const SubfloorTensor &tensor,
                              const Queue *queue);

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_TORCH_H
