//===- Array.cpp - The memory of results ----------------------------------===//

#include "Array.h"

#include "DLPack.h"
#include "Torch.h"
#include "subfloor/Runtime/HostMemory.h"
#include "subfloor/Support/Status.h"
#include "llvm/ADT/STLExtras.h"

#include <nanobind/stl/pair.h>

using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;

/// An overflow makes the allocation fail, so it only has to be harmless.
/// Returns the number of elements.
static uint64_t setStrides(SubfloorTensor &tensor, llvm::ArrayRef<int> order) {
  uint64_t stride = 1;
  for (int i = tensor.rank - 1; i >= 0; --i) {
    int dim = order.empty() ? i : order[i];
    tensor.strides[dim] = static_cast<int64_t>(stride);
    stride *= tensor.shape[dim];
  }
  return stride;
}

static nb::object allocateTorchResult(SubfloorTensor &tensor,
                                      const Queue *queue) {
  run(
      queue,
      [&](SubfloorContext *context) {
        return runtime::checkAllocation(*context, tensor);
      },
      /*isBrief=*/true);
  nb::object result = allocateInTorch(tensor, queue);
  if (!result.is_valid())
    throwError(SUBFLOOR_OUT_OF_MEMORY,
               formatError(SUBFLOOR_OUT_OF_MEMORY,
                           "PyTorch cannot allocate a tensor of the shape " +
                               formatShape(tensor.shape, tensor.rank)));
  return result;
}

nb::object python::allocate(SubfloorTensor &tensor, llvm::ArrayRef<int> order,
                            ArrayKind kind, const Queue *queue) {
  bool isLarge = setStrides(tensor, order) * getInfo(tensor.dtype).bytes >=
                 runtime::kLargeArrayBytes;
  if (kind == ArrayKind::NumPy && tensor.place == SUBFLOOR_CPU)
    return allocateInNumPy(tensor, llvm::is_sorted(order), isLarge);
  if (kind == ArrayKind::Torch)
    return allocateTorchResult(tensor, queue);
  run(
      queue,
      [&](SubfloorContext *context) {
        return subfloorAllocate(context, &tensor);
      },
      /*isBrief=*/!queue);
  setStrides(tensor, order);
  return wrap(tensor, makeOwner(tensor, queue), kind, queue);
}

nb::object python::makeOwner(const SubfloorTensor &tensor, const Queue *queue) {
  if (tensor.place == SUBFLOOR_CPU)
    return nb::capsule(
        tensor.data, [](void *data) noexcept { runtime::releaseOnHost(data); });
  return nb::capsule(new Array{tensor, *queue, {}}, [](void *held) noexcept {
    std::unique_ptr<Array> owned(static_cast<Array *>(held));
    SubfloorContext context = makeContext(&owned->queue);
    subfloorRelease(&context, &owned->tensor);
  });
}

static nb::object copyToNumPy(const SubfloorTensor &source,
                              const Queue *queue) {
  SubfloorTensor target = source;
  target.place = SUBFLOOR_CPU;
  nb::object copy = allocate(target, {}, ArrayKind::NumPy, nullptr);
  run(queue, [&](SubfloorContext *context) {
    SubfloorStatus status = subfloorCopy(context, &source, &target);
    return status == SUBFLOOR_OK ? subfloorSynchronize(context) : status;
  });
  return copy;
}

nb::object python::wrap(const SubfloorTensor &tensor, nb::object owner,
                        ArrayKind kind, const Queue *queue) {
  if (kind != ArrayKind::NumPy)
    return nb::cast(Array{tensor, queue ? *queue : Queue(), std::move(owner)});
  if (tensor.place == SUBFLOOR_GPU)
    return copyToNumPy(tensor, queue);
  if (tensor.place == SUBFLOOR_PINNED)
    run(queue, subfloorSynchronize);
  return viewInNumPy(tensor, std::move(owner));
}

static nb::object toNumPy(const Array &array) {
  return wrap(array.tensor, array.owner, ArrayKind::NumPy, &array.queue);
}

static nb::object getShapeTuple(const Array &array) {
  return makeTuple(array.tensor.shape, array.tensor.rank);
}

static nb::str getDeviceName(const Array &array) {
  if (array.tensor.place == SUBFLOOR_GPU)
    return nb::str("cuda:{}").format(array.queue.device);
  return nb::str(array.tensor.place == SUBFLOOR_CPU ? "cpu" : "pinned");
}

void python::bindArrays(nb::module_ &module) {
  nb::enum_<ArrayKind>(module, "ArrayKind")
      .value("NUMPY", ArrayKind::NumPy)
      .value("TORCH", ArrayKind::Torch)
      .value("OTHER", ArrayKind::Other);

  nb::class_<Queue>(module, "Queue")
      .def(nb::init<int32_t, uintptr_t, nb::object>(), "device"_a,
           "stream"_a = 1, "owner"_a = nb::none())
      .def_ro("device", &Queue::device)
      .def_ro("stream", &Queue::stream);

  nb::class_<Array>(module, "Array",
                    "A result that no array library has claimed. Pass it to "
                    "any `from_dlpack`, or back to Subfloor.")
      .def_prop_ro("shape", getShapeTuple)
      .def_prop_ro(
          "dtype",
          [](const Array &array) { return getNumPyDType(array.tensor.dtype); })
      .def_prop_ro("device", getDeviceName)
      .def("numpy", toNumPy,
           "The elements as a NumPy array, copied only from a device.")
      .def("__array__",
           [](const Array &array, const nb::args &arguments,
              const nb::kwargs &options) {
             if (array.tensor.place == SUBFLOOR_GPU)
               throw nb::type_error(
                   "the array is on a device; numpy() copies it");
             return toNumPy(array).attr("__array__")(*arguments, **options);
           })
      .def("__dlpack__", exportCapsule, "stream"_a = nb::none(), "options"_a)
      .def("__dlpack_device__", getDLPackDevice)
      .def("__repr__", [](const Array &array) {
        return nb::str("subfloor.Array(shape={}, dtype={}, device={!r})")
            .format(getShapeTuple(array), getInfo(array.tensor.dtype).name,
                    getDeviceName(array));
      });

  module.def("import_capsule", importCapsule, "capsule"_a, "writable"_a);
}
