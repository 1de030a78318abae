//===- DLPack.cpp - Lending and borrowing memory --------------------------===//

#include "DLPack.h"

#include "llvm/ADT/STLExtras.h"

using namespace subfloor;
using namespace subfloor::python;

static nb::dlpack::dtype getDLPackDType(SubfloorDType dtype) {
  const DTypeInfo &info = getInfo(dtype);
  return {info.dlpackCode, static_cast<uint8_t>(8 * info.bytes), 1};
}

std::optional<SubfloorDType> python::findDType(nb::dlpack::dtype dtype) {
  for (unsigned i = 0; i < kNumDTypes; ++i)
    if (getDLPackDType(static_cast<SubfloorDType>(i)) == dtype)
      return static_cast<SubfloorDType>(i);
  return std::nullopt;
}

std::optional<SubfloorPlace> python::findPlace(int deviceType) {
  switch (deviceType) {
  case nb::device::cpu::value:
  case nb::device::cuda_host::value:
    return SUBFLOOR_CPU;
  case nb::device::cuda::value:
  case nb::device::cuda_managed::value:
    return SUBFLOOR_GPU;
  default:
    return std::nullopt;
  }
}

std::pair<int, int> python::getDLPackDevice(const Array &array) {
  if (array.tensor.place == SUBFLOOR_GPU)
    return {nb::device::cuda::value, array.queue.device};
  return {nb::device::cpu::value, 0};
}

Array python::importCapsule(nb::handle capsule, bool isWritable) {
  nb::ndarray<nb::ro> lent;
  nb::ndarray<> writable;
  if (isWritable && nb::try_cast(capsule, writable, /*convert=*/false))
    lent = nb::ndarray<nb::ro>(writable);
  else if (!nb::try_cast(capsule, lent, /*convert=*/false))
    throw nb::type_error("the array gave no usable DLPack capsule");
  else if (isWritable)
    throw nb::value_error("out is read-only");
  if (!lent.data_handle() && lent.size() != 0)
    throw nb::type_error("the array has no memory behind it");
  std::optional<SubfloorDType> dtype = findDType(lent.dtype());
  if (!dtype)
    nb::raise_type_error("the dtype (DLPack code %d, %d bits) is not supported",
                         lent.dtype().code, lent.dtype().bits);
  std::optional<SubfloorPlace> place = findPlace(lent.device_type());
  if (!place)
    nb::raise_type_error("the DLPack device type %d is not supported",
                         lent.device_type());

  Array array;
  array.tensor.data = const_cast<void *>(lent.data());
  array.tensor.dtype = *dtype;
  array.tensor.place = *place;
  array.tensor.rank = checkRank(lent.ndim());
  std::copy_n(lent.shape_ptr(), lent.ndim(), array.tensor.shape);
  std::copy_n(lent.stride_ptr(), lent.ndim(), array.tensor.strides);
  array.queue.device = lent.device_id();
  array.owner = nb::capsule(new auto(std::move(lent)), [](void *held) noexcept {
    delete static_cast<nb::ndarray<nb::ro> *>(held);
  });
  return array;
}

nb::object python::exportCapsule(const Array &array, nb::handle stream,
                                 const nb::kwargs &options) {
  const SubfloorTensor &tensor = array.tensor;
  intptr_t consumer = stream.is_none() ? 1 : nb::cast<intptr_t>(stream);
  bool isInOrder =
      consumer == -1 || static_cast<uintptr_t>(consumer) == array.queue.stream;
  if (tensor.place == SUBFLOOR_PINNED ||
      (tensor.place == SUBFLOOR_GPU && !isInOrder))
    run(&array.queue, subfloorSynchronize);

  size_t shape[SUBFLOOR_MAX_RANK];
  llvm::copy(getShape(tensor), shape);
  auto [deviceType, deviceId] = getDLPackDevice(array);
  nb::ndarray<nb::array_api> view(tensor.data, tensor.rank, shape, array.owner,
                                  tensor.strides, getDLPackDType(tensor.dtype),
                                  deviceType, deviceId);
  return view.cast().attr("__dlpack__")(**options);
}
