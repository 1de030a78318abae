//===- Fill.cpp - full and empty ------------------------------------------===//

#include "Array.h"
#include "Bindings.h"
#include "Compile.h"
#include "Torch.h"
#include "subfloor/Dialect/Scalar.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;

template <typename T>
static T valueOrThrow(llvm::Expected<T> value, SubfloorStatus status) {
  if (!value)
    throwError(status, toString(value.takeError()));
  return std::move(*value);
}

static Scalar readInteger(nb::handle value) {
  if (int64_t small = 0; nb::try_cast(value, small))
    return small;
  // Python limits the length of decimal text, but not of hexadecimal.
  nb::str text(check(PyNumber_ToBase(value.ptr(), 16)));
  llvm::StringRef digits = text.c_str();
  bool isNegative = digits.consume_front("-");
  llvm::APInt magnitude(4 * digits.size(), digits.drop_front(2), 16);
  return llvm::APSInt(isNegative ? -magnitude : magnitude,
                      /*isUnsigned=*/false);
}

static Scalar readScalar(nb::handle value) {
  PyObject *object = value.ptr();
  if (PyLong_Check(object))
    return readInteger(value);
  if (PyFloat_Check(object))
    return PyFloat_AS_DOUBLE(object);
  if (PyComplex_Check(object))
    return std::complex(PyComplex_RealAsDouble(object),
                        PyComplex_ImagAsDouble(object));
  if (!PyUnicode_Check(object))
    nb::raise_type_error("cannot fill with a %s", nb::inst_name(value).c_str());
  nb::bytes text(check(PyUnicode_AsUTF8String(object)));
  // Of the statuses, this one is a ValueError.
  return valueOrThrow(Scalar::parse({text.c_str(), text.size()}),
                      SUBFLOOR_BAD_EXTENT);
}

/// Takes one integer or a sequence of them.
static void readShape(nb::handle shape, SubfloorTensor &tensor) {
  bool isSingle = PyArray_Check(shape.ptr()) ? !PyArray_NDIM(asNumPy(shape))
                                             : !PySequence_Check(shape.ptr());
  nb::tuple extents = isSingle ? nb::make_tuple(shape) : nb::tuple(shape);
  tensor.rank = checkRank(extents.size());
  for (int i = 0; i < tensor.rank; ++i) {
    tensor.shape[i] = PyNumber_AsSsize_t(extents[i].ptr(), PyExc_ValueError);
    if (tensor.shape[i] == -1 && PyErr_Occurred())
      throw nb::python_error();
  }
}

/// The dtype in which the kernel takes a value that fits `dtype`.
static SubfloorDType getWideDType(SubfloorDType dtype) {
  switch (getInfo(dtype).kind) {
  case DTypeKind::Float:
    return SUBFLOOR_FLOAT64;
  case DTypeKind::Complex:
    return SUBFLOOR_COMPLEX128;
  default:
    return SUBFLOOR_INT64;
  }
}

static std::string getSource(SubfloorDType dtype) {
  return llvm::formatv(
      "func.func @full(%value: {0}, %size: index) -> tensor<?x{1}> {{\n"
      "  %r = subfloor.fill_constant value(%value : {0}) sizes(%size : index)"
      " dtype({2}) : tensor<?x{1}> loc(unknown)\n"
      "  return %r : tensor<?x{1}>\n} loc(unknown)\n",
      getInfo(getWideDType(dtype)).spelling, getInfo(dtype).spelling,
      getInfo(dtype).name);
}

/// Fills a contiguous `tensor` with a value that has been converted for it.
static void fill(SubfloorTensor &tensor, const Scalar &value,
                 const Queue *queue) {
  int64_t integer = 0;
  const void *data = &integer;
  if (const auto *flag = value.getIf<bool>())
    integer = *flag;
  else if (const auto *exact = value.getIf<llvm::APSInt>())
    integer = exact->extOrTrunc(64).getSExtValue();
  else if (const auto *real = value.getIf<double>())
    data = real;
  else
    data = value.getIf<std::complex<double>>();

  if (llvm::is_contained(getShape(tensor), 0))
    return;
  int64_t size = llvm::product_of(getShape(tensor));
  tensor.rank = 1;
  tensor.shape[0] = size;
  tensor.strides[0] = 1;
  SubfloorTensor arguments[] = {
      subfloorTensor(data, getWideDType(tensor.dtype), 0, nullptr),
      subfloorTensor(&size, SUBFLOOR_INT64, 0, nullptr)};
  static Kernel kernels[2][kNumDTypes];
  kernels[queue != nullptr][tensor.dtype].run(
      [&] { return getSource(tensor.dtype); }, queue, arguments, &tensor, size);
}

/// A `value` of None leaves the contents unspecified. Pinned memory comes from
/// the queue's device, but the CPU fills it.
static nb::object full(nb::handle shape, nb::handle value, nb::handle dtype,
                       bool isColumnMajor, bool isPinned, ArrayKind kind,
                       const Queue *queue) {
  if (kind == ArrayKind::Torch)
    refuseTracing();
  SubfloorTensor tensor;
  tensor.dtype = getDType(dtype);
  tensor.place = queue ? SUBFLOOR_GPU : SUBFLOOR_CPU;
  if (isPinned)
    tensor.place = SUBFLOOR_PINNED;
  readShape(shape, tensor);
  std::optional<Scalar> element;
  if (!value.is_none())
    element = valueOrThrow(
        readScalar(value).convertTo(static_cast<DType>(tensor.dtype)),
        SUBFLOOR_VALUE_DOES_NOT_FIT);
  llvm::SmallVector<int> order;
  if (isColumnMajor)
    llvm::append_range(order, llvm::reverse(llvm::seq(tensor.rank)));
  nb::object array = allocate(tensor, order, kind, queue);
  if (element)
    fill(tensor, *element, isPinned ? nullptr : queue);
  return array;
}

/// NumPy gets zeroed pages from the system, which cost nothing until used (E1).
static nb::object zeros(nb::handle shape, nb::handle dtypeLike,
                        bool isColumnMajor) {
  SubfloorTensor tensor;
  SubfloorDType dtype = getDType(dtypeLike);
  readShape(shape, tensor);
  getNumPyDType(dtype).inc_ref();
  return check(
      PyArray_Zeros(tensor.rank, tensor.shape, getDescr(dtype), isColumnMajor));
}

/// Serves the usual calls for a row-major array on the host, and returns None
/// for others.
static nb::object tryFull(nb::handle shape, nb::handle value,
                          nb::handle dtype) {
  PyObject *type = dtype.ptr();
  bool isFloat = PyFloat_CheckExact(value.ptr());
  if (!isFloat && !PyLong_CheckExact(value.ptr()))
    return nb::none();
  if (int64_t small = 0;
      dtype.is_none() && (isFloat || nb::try_cast(value, small)))
    dtype = getNumPyDType(isFloat ? SUBFLOOR_FLOAT64 : SUBFLOOR_INT64);
  else if (!PyArray_DescrCheck(type) && !PyType_Check(type) &&
           !PyUnicode_Check(type))
    return nb::none();
  return full(shape, value, dtype, /*isColumnMajor=*/false, /*isPinned=*/false,
              ArrayKind::NumPy, nullptr);
}

void python::bindFill(nb::module_ &module) {
  module.def("full", full, "shape"_a, "value"_a.none(), "dtype"_a.none(),
             "column_major"_a, "pinned"_a, "kind"_a, "queue"_a.none());
  module.def("try_full", tryFull, "shape"_a.none(), "value"_a.none(),
             "dtype"_a.none());
  module.def("zeros", zeros, "shape"_a, "dtype"_a.none(), "column_major"_a);
}
