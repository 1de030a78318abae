//===- Array.cpp - Python's arrays as the runtime's tensors ---------------===//

#include "Array.h"

#include "llvm/ADT/STLExtras.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;

int32_t python::checkRank(size_t rank) {
  if (rank > SUBFLOOR_MAX_RANK)
    throwError(SUBFLOOR_BAD_EXTENT, "the rank is " + std::to_string(rank) +
                                        ", but the limit is " +
                                        std::to_string(SUBFLOOR_MAX_RANK));
  return static_cast<int32_t>(rank);
}

//===----------------------------------------------------------------------===//
// NumPy
//===----------------------------------------------------------------------===//

/// Fails if the bytes are swapped or a stride is no whole number of elements.
static bool describe(PyArrayObject *array, SubfloorTensor &tensor) {
  unsigned bytes = getInfo(tensor.dtype).bytes;
  tensor.data = PyArray_DATA(array);
  tensor.place = SUBFLOOR_CPU;
  tensor.rank = checkRank(PyArray_NDIM(array));
  for (int i = 0; i < tensor.rank; ++i) {
    tensor.shape[i] = PyArray_DIM(array, i);
    npy_intp stride = PyArray_STRIDE(array, i);
    if ((stride & (bytes - 1)) && tensor.shape[i] > 1)
      return false;
    tensor.strides[i] = stride / static_cast<npy_intp>(bytes);
  }
  return PyArray_ISNOTSWAPPED(array);
}

View::View(nb::handle array) : source(array) {
  if (!PyArray_Check(array.ptr())) {
    tensor = nb::cast<const Array &>(array).tensor;
    return;
  }
  std::optional<SubfloorDType> dtype = findDType(PyArray_DESCR(asNumPy(array)));
  tensor.dtype = dtype ? *dtype : getDType(array.attr("dtype"));
  if (describe(asNumPy(array), tensor))
    return;
  copy = array.attr("astype")(getNumPyDType(tensor.dtype));
  describe(asNumPy(copy), tensor);
}

View View::forReading(nb::handle array) { return View(array); }

View View::forWriting(nb::handle array) {
  if (PyArray_Check(array.ptr()) &&
      PyArray_FailUnlessWriteable(asNumPy(array), "out") < 0)
    throw nb::python_error();
  View view(array);
  SubfloorTensor &tensor = view.tensor;
  if (llvm::is_contained(getShape(tensor), 0)) {
    // Null would ask the call to allocate.
    static std::max_align_t nothing;
    tensor.data = tensor.data ? tensor.data : &nothing;
    return view;
  }
  for (int i = 0; i < tensor.rank; ++i)
    if (tensor.strides[i] == 0 && tensor.shape[i] > 1)
      throw nb::value_error("out is broadcast: its elements share memory");
  return view;
}

void View::commit() const {
  if (copy.is_valid() && PyArray_CopyInto(asNumPy(source), asNumPy(copy)) < 0)
    throw nb::python_error();
}

/// A NumPy array like `tensor`, over `data` or else over memory of its own.
static nb::object makeNumPy(const SubfloorTensor &tensor, void *data,
                            bool isRowMajor) {
  npy_intp strides[SUBFLOOR_MAX_RANK];
  for (int i = 0; i < tensor.rank && !isRowMajor; ++i)
    strides[i] = tensor.strides[i] * getInfo(tensor.dtype).bytes;
  getNumPyDType(tensor.dtype).inc_ref();
  return check(PyArray_NewFromDescr(&PyArray_Type, getDescr(tensor.dtype),
                                    tensor.rank, tensor.shape,
                                    isRowMajor ? nullptr : strides, data,
                                    data ? NPY_ARRAY_WRITEABLE : 0, nullptr));
}

nb::object python::allocate(SubfloorTensor &tensor, llvm::ArrayRef<int> order,
                            bool inNumPy, const Queue *queue) {
  auto permuteStrides = [&] {
    // An overflow makes the allocation fail, so it only has to be harmless.
    uint64_t stride = 1;
    for (int dim : llvm::reverse(order)) {
      tensor.strides[dim] = static_cast<int64_t>(stride);
      stride *= tensor.shape[dim];
    }
  };
  if (inNumPy) {
    permuteStrides();
    nb::object array = makeNumPy(tensor, nullptr, order.empty());
    describe(asNumPy(array), tensor);
    return array;
  }
  run(
      queue,
      [&](SubfloorContext *context) {
        return subfloorAllocate(context, &tensor);
      },
      /*isBrief=*/!queue);
  permuteStrides();
  return Array::adopt(tensor, queue);
}

nb::object python::toNumPy(nb::handle array) {
  const auto &source = nb::cast<const Array &>(array);
  if (source.tensor.place != SUBFLOOR_GPU) {
    if (source.tensor.place == SUBFLOOR_PINNED)
      run(&source.queue, subfloorSynchronize);
    nb::object view = makeNumPy(source.tensor, source.tensor.data, false);
    if (PyArray_SetBaseObject(asNumPy(view), array.inc_ref().ptr()) < 0)
      throw nb::python_error();
    return view;
  }
  SubfloorTensor target = source.tensor;
  nb::object copy = allocate(target, {}, /*inNumPy=*/true, nullptr);
  run(&source.queue, [&](SubfloorContext *context) {
    SubfloorStatus status = subfloorCopy(context, &source.tensor, &target);
    return status == SUBFLOOR_OK ? subfloorSynchronize(context) : status;
  });
  return copy;
}

//===----------------------------------------------------------------------===//
// DLPack
//===----------------------------------------------------------------------===//

static nb::dlpack::dtype getDLPackDType(SubfloorDType dtype) {
  using Code = nb::dlpack::dtype_code;
  // Indexed by DTypeKind.
  constexpr Code codes[] = {Code::Bool, Code::Int, Code::UInt, Code::Float,
                            Code::Complex};
  const DTypeInfo &info = getInfo(dtype);
  Code code = dtype == SUBFLOOR_BFLOAT16 ? Code::Bfloat
                                         : codes[static_cast<int>(info.kind)];
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * info.bytes), 1};
}

static SubfloorDType getDType(nb::dlpack::dtype dlpack) {
  for (unsigned i = 0; i < kNumDTypes; ++i)
    if (auto dtype = static_cast<SubfloorDType>(i);
        getDLPackDType(dtype) == dlpack)
      return dtype;
  nb::raise_type_error("the dtype (DLPack code %d, %d bits) is not supported",
                       dlpack.code, dlpack.bits);
}

static SubfloorPlace getPlace(int deviceType) {
  switch (deviceType) {
  case nb::device::cpu::value:
  case nb::device::cuda_host::value:
    return SUBFLOOR_CPU;
  case nb::device::cuda::value:
  case nb::device::cuda_managed::value:
    return SUBFLOOR_GPU;
  default:
    nb::raise_type_error("the DLPack device type %d is not supported",
                         deviceType);
  }
}

static std::pair<int, int> getDLPackDevice(const Array &array) {
  if (array.tensor.place == SUBFLOOR_GPU)
    return {nb::device::cuda::value, array.queue.device};
  return {nb::device::cpu::value, 0};
}

static Array importCapsule(nb::handle capsule, bool isWritable) {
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

  Array array;
  array.tensor.data = const_cast<void *>(lent.data());
  array.tensor.dtype = ::getDType(lent.dtype());
  array.tensor.place = getPlace(lent.device_type());
  array.tensor.rank = checkRank(lent.ndim());
  std::copy_n(lent.shape_ptr(), lent.ndim(), array.tensor.shape);
  std::copy_n(lent.stride_ptr(), lent.ndim(), array.tensor.strides);
  array.queue.device = lent.device_id();
  array.owner = nb::capsule(new auto(std::move(lent)), [](void *held) noexcept {
    delete static_cast<nb::ndarray<nb::ro> *>(held);
  });
  return array;
}

static nb::object exportCapsule(const Array &array, nb::handle stream,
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

//===----------------------------------------------------------------------===//
// Array
//===----------------------------------------------------------------------===//

nb::object Array::adopt(const SubfloorTensor &tensor, const Queue *queue) {
  Array array{tensor, queue ? *queue : Queue(), {}};
  array.owner = nb::capsule(new Array(array), [](void *held) noexcept {
    std::unique_ptr<Array> owned(static_cast<Array *>(held));
    SubfloorContext context = makeContext(&owned->queue);
    subfloorRelease(&context, &owned->tensor);
  });
  return nb::cast(std::move(array));
}

static nb::tuple getShapeTuple(const Array &array) {
  nb::list extents;
  for (int64_t extent : getShape(array.tensor))
    extents.append(extent);
  return nb::tuple(extents);
}

static nb::str getDeviceName(const Array &array) {
  if (array.tensor.place == SUBFLOOR_GPU)
    return nb::str("cuda:{}").format(array.queue.device);
  return nb::str(array.tensor.place == SUBFLOOR_CPU ? "cpu" : "pinned");
}

void python::bindArrays(nb::module_ &module) {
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
           [](nb::pointer_and_handle<Array> self, const nb::args &arguments,
              const nb::kwargs &options) {
             if (self.p->tensor.place == SUBFLOOR_GPU)
               throw nb::type_error(
                   "the array is on a device; numpy() copies it");
             return toNumPy(self.h).attr("__array__")(*arguments, **options);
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
