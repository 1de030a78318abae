//===- Torch.cpp - PyTorch's tensors, without Python's help ---------------===//
//
// This uses DLPack's C exchange API, so it needs none of PyTorch's headers.
//
//===----------------------------------------------------------------------===//

#include "Torch.h"

#include "Bindings.h"
#include "DLPack.h"
#include "subfloor/Support/HugePages.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;

static nb::object intern(const char *name) {
  return check(PyUnicode_InternFromString(name));
}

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
  explicit Torch(nb::handle torch);

  nb::object module, core = module.attr("_C");
  nb::object tensorType = module.attr("Tensor");
  nb::object parameterType = module.attr("nn").attr("Parameter");
  nb::object emptyStrided = module.attr("empty_strided");
  nb::object cpu = module.attr("device")("cpu");
  nb::object dtypes[kNumDTypes];

  nb::object isGradEnabled = module.attr("is_grad_enabled");
  nb::object forwardAD = module.attr("autograd").attr("forward_ad");
  nb::object incrementVersion =
      module.attr("autograd").attr("graph").attr("increment_version");
  nb::object countDispatchModes = core.attr("_len_torch_dispatch_stack");
  nb::object hasFunctionMode = core.attr("_is_torch_function_mode_enabled");
  nb::object hasTransform = core.attr("_are_functorch_transforms_active");
  /// TorchScript is on its way out, so this may be None.
  nb::object isTracing = nb::getattr(core, "_is_tracing", nb::none());

  nb::object currentLevel = intern("_current_level"),
             dataPointer = intern("data_ptr"), isConjugated = intern("is_conj"),
             isInference = intern("is_inference"), isNegated = intern("is_neg"),
             requiresGrad = intern("requires_grad"),
             untypedStorage = intern("untyped_storage");
  nb::object keywords = nb::make_tuple(intern("dtype"), intern("device"));
  nb::object pinnedKeywords =
      nb::make_tuple(keywords[0], keywords[1], intern("pin_memory"));

  /// Null before PyTorch 2.10.
  const ExchangeAPI *api = nullptr;
};

} // namespace

/// Never released.
static const Torch *torch = nullptr;

Torch::Torch(nb::handle torch) : module(nb::borrow(torch)) {
  for (unsigned i = 0; i < kNumDTypes; ++i)
    dtypes[i] = nb::getattr(module, kDTypeInfos[i].name, nb::none());
  nb::object capsule =
      nb::getattr(tensorType, "__dlpack_c_exchange_api__", nb::none());
  if (nb::isinstance<nb::capsule>(capsule))
    api = static_cast<const ExchangeAPI *>(
        nb::borrow<nb::capsule>(capsule).data());
  if (api && (api->major != 1 || !api->describe))
    api = nullptr;
}

bool python::isTorchTensor(nb::handle value) {
  return torch &&
         PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject *>(
                                             torch->tensorType.ptr()));
}

static bool isPlainTensor(nb::handle value) {
  return value.type().is(torch->tensorType) ||
         value.type().is(torch->parameterType);
}

static bool isTrue(const nb::object &value) {
  return PyObject_IsTrue(value.ptr()) == 1;
}

//===----------------------------------------------------------------------===//
// What PyTorch must not miss
//===----------------------------------------------------------------------===//

/// `torch.export` traces ahead of the dispatcher, and under a function mode.
static bool isTracedBeforeDispatch() {
  return isTrue(torch->hasFunctionMode()) &&
         isTrue(torch->core.attr("_dispatch_tls_is_dispatch_key_included")(
             torch->core.attr("DispatchKey").attr("PreDispatch")));
}

/// Set while this thread runs the kernel of a registered operator. By then,
/// tracers, autograd and subclasses have all seen the call.
static thread_local bool isInKernel = false;

/// Names what is tracing this thread, or returns null.
static const char *findTracer() {
  if (isInKernel)
    return nullptr;
  if (isTrue(torch->hasTransform()))
    return "a torch.func transform such as vmap or grad";
  if (isTrue(torch->countDispatchModes()) || isTracedBeforeDispatch())
    return "a tracer or dispatch mode such as make_fx or torch.export";
  if (!torch->isTracing.is_none() && isTrue(torch->isTracing()))
    return "torch.jit.trace";
  return nullptr;
}

bool python::isTorchTracing() { return findTracer() != nullptr; }

void python::refuseTracing() {
  if (const char *tracer = findTracer())
    nb::raise_type_error("this call cannot run under %s, which would not see "
                         "it; only Subfloor's divisions are PyTorch operators",
                         tracer);
}

static bool holdsTensor(nb::handle value, int depth = 0) {
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr()))
    return isTorchTensor(value);
  if (depth < SUBFLOOR_MAX_RANK)
    for (nb::handle item : value)
      if (holdsTensor(item, depth + 1))
        return true;
  return false;
}

void python::refuseTracedList(nb::handle value) {
  if (torch && isTorchTracing() && holdsTensor(value))
    throw nb::type_error(
        "PyTorch would not see the tensors in a list; stack them");
}

static bool needsGradient(nb::handle value) {
  if (isTrue(value.attr(torch->requiresGrad)) && isTrue(torch->isGradEnabled()))
    return true;
  return nb::cast<int>(torch->forwardAD.attr(torch->currentLevel)) >= 0 &&
         !torch->forwardAD.attr("unpack_dual")(value).attr("tangent").is_none();
}

/// Whether autograd or a subclass must see each operation on this tensor.
static bool isWatched(nb::handle value) {
  return (!isPlainTensor(value) || needsGradient(value)) && !isInKernel;
}

static bool needsOperator(nb::handle value) {
  return isTorchTensor(value) && (isTorchTracing() || isWatched(value) ||
                                  isTrue(value.attr("is_meta")));
}

/// Does what PyTorch does before one of its own operations writes to `value`.
static void prepareToWrite(nb::handle value) {
  if (isTrue(value.attr(torch->isInference)()) &&
      !isTrue(torch->module.attr("is_inference_mode_enabled")()))
    throw std::runtime_error("out is an inference tensor, which may be written "
                             "only in torch.inference_mode()");
  torch->incrementVersion(value);
  // Asking for the address gives a copy-on-write tensor memory of its own.
  value.attr(torch->dataPointer)();
}

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

/// The quick way, which fails for whatever is unusual.
static bool tryDescribe(nb::handle value, SubfloorTensor &tensor,
                        int32_t &device) {
  nb::dlpack::dltensor lent;
  if (!torch->api || torch->api->describe(value.ptr(), &lent) != 0) {
    PyErr_Clear();
    return false;
  }
  std::optional<SubfloorDType> dtype = findDType(lent.dtype);
  std::optional<SubfloorPlace> place = findPlace(lent.device.device_type);
  if (!dtype || !place || !lent.data || lent.ndim > SUBFLOOR_MAX_RANK)
    return false;
  tensor.data = static_cast<char *>(lent.data) + lent.byte_offset;
  tensor.dtype = *dtype;
  tensor.place = *place;
  tensor.rank = lent.ndim;
  std::copy_n(lent.shape, lent.ndim, tensor.shape);
  std::copy_n(lent.strides, lent.ndim, tensor.strides);
  if (*place == SUBFLOOR_GPU)
    device = lent.device.device_id;
  return true;
}

/// A view of storage that has no memory lies at its offset from null.
static bool lacksMemory(nb::handle value, const SubfloorTensor &tensor) {
  // Asking takes time, and no offset is this large.
  constexpr uintptr_t kRealAddresses = uintptr_t{1} << 42;
  auto address = reinterpret_cast<uintptr_t>(tensor.data);
  return address < kRealAddresses && !llvm::is_contained(getShape(tensor), 0) &&
         address == nb::cast<uintptr_t>(value.attr("storage_offset")()) *
                        getInfo(tensor.dtype).bytes;
}

/// Returns the tensor's storage, or null if it has no memory.
static nb::object describeMemory(nb::handle value, SubfloorTensor &tensor,
                                 int32_t &device) {
  // No other thread runs between these steps, so the two belong together.
  nb::object storage = value.attr(torch->untypedStorage)();
  if (!tryDescribe(value, tensor, device)) {
    if (isTorchTracing() || isTrue(value.attr("is_nested")) ||
        isTrue(value.attr("is_meta")))
      return {};
    // A detached tensor is ours alone, so its data cannot be replaced.
    nb::object detached = value.attr("detach")();
    storage = detached.attr(torch->untypedStorage)();
    Array lent = importCapsule(torch->module.attr("to_dlpack")(detached),
                               /*isWritable=*/false);
    tensor = lent.tensor;
    if (tensor.place == SUBFLOOR_GPU)
      device = lent.queue.device;
  }
  return lacksMemory(value, tensor) ? nb::object() : storage;
}

/// DLPack has no room for these two bits.
static bool isLazyView(nb::handle value, bool mayBeComplex) {
  return isTrue(value.attr(torch->isNegated)()) ||
         (mayBeComplex && isTrue(value.attr(torch->isConjugated)()));
}

nb::object python::borrowTensor(nb::handle value, Access access,
                                SubfloorTensor &tensor, int32_t &device) {
  nb::object storage;
  try {
    if (isWatched(value))
      return {};
    if (access == Access::Write)
      prepareToWrite(value);
    storage = describeMemory(value, tensor, device);
  } catch (const nb::python_error &error) {
    // This is how PyTorch says that a tensor is sparse, batched and so on.
    if (!error.matches(PyExc_RuntimeError) && !error.matches(PyExc_BufferError))
      throw;
  }
  if (!storage.is_valid() ||
      !isLazyView(value, getInfo(tensor.dtype).kind == DTypeKind::Complex))
    return storage;
  if (access == Access::Write)
    return {};
  return describeMemory(value.attr("resolve_conj")().attr("resolve_neg")(),
                        tensor, device);
}

/// Like `borrowTensor`, but throws a TypeError that says why it failed.
static Array importTensor(nb::handle value, bool isWritable) {
  refuseTracing();
  Array array;
  array.owner = borrowTensor(value, isWritable ? Access::Write : Access::Read,
                             array.tensor, array.queue.device);
  if (array.owner.is_valid())
    return array;
  if (!isPlainTensor(value))
    nb::raise_type_error("%s is not a plain tensor",
                         nb::inst_name(value).c_str());
  if (isWatched(value))
    throw nb::type_error("this call has no gradients, as only Subfloor's "
                         "divisions do; detach() the tensor first");
  if (isWritable && isLazyView(value, /*mayBeComplex=*/true))
    throw nb::type_error("out is a lazily negated or conjugated view");
  throw nb::type_error("expected a dense tensor with memory of its own");
}

std::optional<Queue> python::getTorchQueue(int32_t device) {
  if (!torch->api)
    return std::nullopt;
  void *stream = nullptr;
  if (torch->api->getStream(nb::device::cuda::value, device, &stream) != 0)
    throw nb::python_error();
  Queue queue;
  queue.device = device;
  if (stream)
    queue.stream = reinterpret_cast<uintptr_t>(stream);
  return queue;
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

static nb::object makeTensor(const SubfloorTensor &tensor, const Queue *queue) {
  nb::object shape = makeTuple(tensor.shape, tensor.rank);
  nb::object strides = makeTuple(tensor.strides, tensor.rank);
  nb::object device =
      tensor.place == SUBFLOOR_GPU ? nb::int_(queue->device) : torch->cpu;
  PyObject *arguments[] = {shape.ptr(), strides.ptr(),
                           torch->dtypes[tensor.dtype].ptr(), device.ptr(),
                           Py_True};
  nb::handle keywords =
      tensor.place == SUBFLOOR_PINNED ? torch->pinnedKeywords : torch->keywords;
  return check(PyObject_Vectorcall(torch->emptyStrided.ptr(), arguments, 2,
                                   keywords.ptr()));
}

/// The allocators of the host and of the GPU raise different RuntimeErrors.
static bool isOutOfMemory(const nb::python_error &error) {
  llvm::StringRef message = error.what();
  return error.matches(PyExc_RuntimeError) &&
         (message.contains("out of memory") ||
          message.contains("can't allocate memory"));
}

nb::object python::allocateInTorch(SubfloorTensor &tensor, const Queue *queue) {
  nb::object result;
  try {
    result = makeTensor(tensor, queue);
  } catch (const nb::python_error &error) {
    if (isOutOfMemory(error))
      return {};
    throw;
  }
  // A function mode may have made something else.
  SubfloorTensor made;
  int32_t device = -1;
  if (!isPlainTensor(result) ||
      !(tryDescribe(result, made, device) ||
        describeMemory(result, made, device).is_valid()) ||
      made.dtype != tensor.dtype || getShape(made) != getShape(tensor) ||
      (made.place == SUBFLOOR_GPU) != (tensor.place == SUBFLOOR_GPU)) {
    refuseTracing();
    throw nb::type_error("a mode of PyTorch's changed the result's tensor");
  }
  tensor.data = made.data;
  if (tensor.place == SUBFLOOR_CPU)
    adviseHugePages(static_cast<char *>(tensor.data),
                    llvm::product_of(getShape(tensor)) *
                        getInfo(tensor.dtype).bytes);
  return result;
}

nb::object python::reinterpretInTorch(nb::handle memory,
                                      const SubfloorTensor &tensor,
                                      const Queue *queue) {
  // A view would not do, as autograd and `detach_` treat views differently.
  SubfloorTensor nothing = tensor;
  nothing.rank = 1;
  nothing.shape[0] = 0;
  nothing.strides[0] = 1;
  return makeTensor(nothing, queue)
      .attr("set_")(memory.attr(torch->untypedStorage)(), 0,
                    makeTuple(tensor.shape, tensor.rank),
                    makeTuple(tensor.strides, tensor.rank));
}

void python::bindTorch(nb::module_ &module) {
  module.def(
      "use_torch",
      [](nb::handle module) { torch = torch ? torch : new Torch(module); },
      "module"_a);
  module.def("import_tensor", importTensor, "tensor"_a, "writable"_a);
  module.def("needs_operator", needsOperator, "value"_a.none());
  module.def("run_as_kernel", [](nb::handle function, const nb::args &arguments,
                                 const nb::kwargs &options) {
    llvm::SaveAndRestore scope(isInKernel, true);
    return function(*arguments, **options);
  });
}
