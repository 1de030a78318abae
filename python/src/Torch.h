//===- Torch.h - PyTorch's tensors, without Python's help -------*- C++ -*-===//
//
// This uses DLPack's C exchange API, so it needs none of PyTorch's headers.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_PYTHON_TORCH_H
#define SUBFLOOR_PYTHON_TORCH_H

#include "Call.h"

namespace subfloor::python {

/// Must come before the rest, which until then knows no tensor.
void useTorch(nb::handle module);

/// Describes a dense tensor that holds nothing but its elements. Gives its CUDA
/// device, or -1 on the host, or nothing for any other `value`.
std::optional<int32_t> describeTorch(nb::handle value, SubfloorTensor &tensor);

/// Tells autograd that `value` is being overwritten.
void markAsWritten(nb::handle value);

/// The current stream of `device`.
Queue getTorchQueue(int32_t device);

/// A new tensor with the shape and strides of `tensor`, whose `data` it sets.
/// Null if PyTorch makes none.
nb::object tryAllocateInTorch(SubfloorTensor &tensor, const Queue *queue);

/// An Array's memory as a tensor.
nb::object toTorch(nb::handle array);

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_TORCH_H
