//===- Torch.cpp - PyTorch's tensors, without Python's help ---------------===//

#include "Torch.h"

#include "DLPack.h"

using namespace subfloor;
using namespace subfloor::python;

namespace {

/// `DLPackExchangeAPI`, in major version 1.
struct ExchangeAPI {
  uint32_t major, minor;
  const void *older, *allocate, *lend, *adopt;
  int (*describe)(PyObject *value, nb::dlpack::dltensor *described);
  int (*getStream)(int32_t deviceType, int32_t device, void **stream);
};

/// What we use of the module, looked up once.
struct Torch {
  explicit Torch(nb::handle module);

  nb::object tensorType, emptyStrided, fromDLPack, incrementVersion, cpu;
  nb::object dtypes[kNumDTypes];
  nb::object isTracing, isInMode;
  nb::object requiresGrad, isNegated, isConjugated, keywords;
  /// Null before PyTorch 2.10.
  const ExchangeAPI *api = nullptr;
};

} // namespace

/// Never released.
static const Torch *torch = nullptr;

static nb::object intern(const char *name) {
  return check(PyUnicode_InternFromString(name));
}

Torch::Torch(nb::handle module)
    : tensorType(module.attr("Tensor")),
      emptyStrided(module.attr("empty_strided")),
      fromDLPack(module.attr("from_dlpack")),
      incrementVersion(
          module.attr("autograd").attr("graph").attr("increment_version")),
      cpu(module.attr("device")("cpu")), requiresGrad(intern("requires_grad")),
      isNegated(intern("is_neg")), isConjugated(intern("is_conj")),
      keywords(nb::make_tuple(intern("dtype"), intern("device"))) {
  for (unsigned i = 0; i < kNumDTypes; ++i)
    dtypes[i] = nb::getattr(module, kDTypeInfos[i].name, nb::none());
  nb::object capsule =
      nb::getattr(tensorType, "__dlpack_c_exchange_api__", nb::none());
  if (nb::isinstance<nb::capsule>(capsule))
    api = static_cast<const ExchangeAPI *>(
        nb::borrow<nb::capsule>(capsule).data());
  if (api && (api->major != 1 || !api->describe))
    api = nullptr;
  if (!api)
    return;
  // TorchScript is on its way out.
  isTracing = nb::getattr(module.attr("_C"), "_is_tracing", nb::none());
  isInMode = nb::module_::import_("torch.utils._python_dispatch")
                 .attr("is_in_torch_dispatch_mode");
}

void python::useTorch(nb::handle module) { torch = new Torch(module); }

static bool isTrue(const nb::object &value) { return value.ptr() == Py_True; }

/// Does not look for what DLPack has no room for.
static std::optional<int32_t> describeMemory(nb::handle value,
                                             SubfloorTensor &tensor) {
  if (!torch || !torch->api || !value.type().is(torch->tensorType))
    return std::nullopt;
  nb::dlpack::dltensor lent;
  if (torch->api->describe(value.ptr(), &lent) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  std::optional<SubfloorDType> dtype = findDType(lent.dtype);
  std::optional<SubfloorPlace> place = findPlace(lent.device.device_type);
  if (!dtype || !place || !lent.data || lent.ndim > SUBFLOOR_MAX_RANK)
    return std::nullopt;
  tensor.data = static_cast<char *>(lent.data) + lent.byte_offset;
  tensor.dtype = *dtype;
  tensor.place = *place;
  tensor.rank = lent.ndim;
  std::copy_n(lent.shape, lent.ndim, tensor.shape);
  std::copy_n(lent.strides, lent.ndim, tensor.strides);
  return *place == SUBFLOOR_GPU ? lent.device.device_id : -1;
}

/// A view of storage that has no memory lies at its offset from null.
static bool lacksMemory(nb::handle value, const SubfloorTensor &tensor) {
  // Asking takes time, and no offset is this large.
  constexpr uintptr_t kRealAddresses = uintptr_t{1} << 42;
  auto address = reinterpret_cast<uintptr_t>(tensor.data);
  return address < kRealAddresses &&
         address == nb::cast<uintptr_t>(value.attr("storage_offset")()) *
                        getInfo(tensor.dtype).bytes;
}

std::optional<int32_t> python::describeTorch(nb::handle value,
                                             SubfloorTensor &tensor) {
  std::optional<int32_t> device = describeMemory(value, tensor);
  if (!device || lacksMemory(value, tensor) ||
      isTrue(value.attr(torch->requiresGrad)) ||
      isTrue(value.attr(torch->isNegated)()) ||
      (getInfo(tensor.dtype).kind == DTypeKind::Complex &&
       isTrue(value.attr(torch->isConjugated)())))
    return std::nullopt;
  return device;
}

void python::markAsWritten(nb::handle value) { torch->incrementVersion(value); }

Queue python::getTorchQueue(int32_t device) {
  void *stream = nullptr;
  if (torch->api->getStream(nb::device::cuda::value, device, &stream) != 0)
    throw nb::python_error();
  Queue queue;
  queue.device = device;
  if (stream)
    queue.stream = reinterpret_cast<uintptr_t>(stream);
  return queue;
}

nb::object python::tryAllocateInTorch(SubfloorTensor &tensor,
                                      const Queue *queue) {
  // A tracer would record the allocation, but not what is written to it.
  if (!torch->api || isTrue(torch->isInMode()) ||
      (!torch->isTracing.is_none() && isTrue(torch->isTracing())))
    return {};
  nb::object shape = makeTuple(tensor.shape, tensor.rank);
  nb::object strides = makeTuple(tensor.strides, tensor.rank);
  nb::object device = queue ? nb::int_(queue->device) : torch->cpu;
  PyObject *arguments[] = {shape.ptr(), strides.ptr(),
                           torch->dtypes[tensor.dtype].ptr(), device.ptr()};
  nb::object result = nb::steal(PyObject_Vectorcall(
      torch->emptyStrided.ptr(), arguments, 2, torch->keywords.ptr()));
  if (!result.is_valid()) {
    if (!PyErr_ExceptionMatches(PyExc_RuntimeError))
      throw nb::python_error();
    PyErr_Clear();
    return {};
  }
  // A mode of PyTorch's may have made something else.
  SubfloorTensor made;
  if (!describeMemory(result, made) || made.dtype != tensor.dtype ||
      made.place != tensor.place)
    return {};
  tensor.data = made.data;
  return result;
}

nb::object python::toTorch(nb::handle array) {
  return torch->fromDLPack(array);
}
