//===- Elementwise.cpp - The arrays of an elementwise call ----------------===//

#include "Elementwise.h"

#include "Torch.h"
#include "subfloor/Runtime/Broadcast.h"
#include "subfloor/Support/FloatEnvironment.h"
#include "llvm/Support/FormatVariadic.h"

#include <numpy/arrayscalars.h>

#include <numeric>

using namespace subfloor;
using namespace subfloor::python;

std::string python::spellPort(SubfloorDType dtype, bool isCuda) {
  return llvm::formatv("#subfloor_exec.port<tensor<*x{0}>, {1}, {2}>",
                       getInfo(dtype).spelling, getInfo(dtype).name,
                       isCuda ? "gpu" : "cpu");
}

bool python::isDTypeProbe(int64_t size) {
  return nb::cast<bool>(nb::module_::import_("subfloor._elementwise")
                            .attr("is_dtype_probe")(size));
}

//===----------------------------------------------------------------------===//
// Layout
//===----------------------------------------------------------------------===//

/// Copies only the dimensions in use, as a short call would feel the rest.
static void assign(SubfloorTensor &target, const SubfloorTensor &source) {
  std::memcpy(&target, &source, offsetof(SubfloorTensor, shape));
  for (int dim = 0; dim < source.rank; ++dim) {
    target.shape[dim] = source.shape[dim];
    target.strides[dim] = source.strides[dim];
  }
}

/// Sorts dimensions from the outermost in memory to the innermost, as far as
/// the tensors agree on that. Like NumPy, it leaves conflicts row-major.
static void sortByStride(llvm::MutableArrayRef<int> order,
                         llvm::ArrayRef<SubfloorTensor> tensors) {
  int rank = static_cast<int>(order.size());
  auto isOutside = [&](int dim, int other) {
    std::optional<bool> verdict;
    for (const SubfloorTensor &tensor : tensors) {
      int64_t step = std::abs(runtime::getBroadcastStride(tensor, dim, rank));
      int64_t otherStep =
          std::abs(runtime::getBroadcastStride(tensor, other, rank));
      if (step && otherStep)
        verdict = verdict.value_or(true) && step > otherStep;
    }
    return verdict;
  };
  // The relation is partial, which rules out the library's sorts.
  for (int i = 1; i < rank; ++i) {
    int target = i;
    for (int j = i - 1; j >= 0; --j) {
      std::optional<bool> outside = isOutside(order[i], order[j]);
      if (outside == false)
        break;
      target = outside ? j : target;
    }
    std::rotate(order.begin() + target, order.begin() + i,
                order.begin() + i + 1);
  }
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

Operand::Operand(nb::handle value) : value(value) {
  PyObject *object = value.ptr();
  if (PyLong_CheckExact(object) || PyFloat_CheckExact(object))
    return;
  if (PyList_CheckExact(object) || PyTuple_CheckExact(object) ||
      PyBool_Check(object)) {
    refuseTracedList(value);
    DefaultFloatEnvironment environment;
    this->value = converted = check(PyArray_FROM_O(object));
  } else if (!PyArray_CheckExact(object) && PyArray_IsScalar(object, Generic)) {
    if ((scalarDType = readScalar(value, bits)))
      return;
    this->value = converted = check(PyArray_FromScalar(object, nullptr));
  }
  view.emplace(this->value, Access::Read);
}

bool Operand::isNonZeroNumber() const {
  return (!view ||
          (view->kind == ArrayKind::NumPy && view->getTensor().rank == 0)) &&
         PyObject_IsTrue(value.ptr()) == 1;
}

void Operand::describe(SubfloorDType numberDType, SubfloorTensor &tensor) {
  if (view)
    return assign(tensor, view->getTensor());
  tensor.dtype = scalarDType.value_or(numberDType);
  if (!scalarDType) {
    std::optional<DefaultFloatEnvironment> environment;
    if (!getInfo(numberDType).isInteger())
      environment.emplace();
    if (PyArray_Pack(getDescr(numberDType), &bits, value.ptr()) < 0)
      throw nb::python_error();
  }
  tensor.data = &bits;
  tensor.place = SUBFLOOR_CPU;
  tensor.rank = 0;
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

ElementwiseCall::Output::Output(nb::handle out) {
  if (out.is_none())
    return;
  array = nb::borrow(out);
  buffer.emplace(out, Access::Write);
}

ElementwiseCall::ElementwiseCall(llvm::ArrayRef<PyObject *> values,
                                 nb::handle out, size_t numResults) {
  bool isTuple = PyTuple_Check(out.ptr());
  if (!out.is_none() && !isTuple && numResults != 1)
    nb::raise_type_error("there are %zu results, so out must be a tuple",
                         numResults);
  if (isTuple && nb::len(out) != numResults)
    throw nb::value_error("out must have a buffer or None for each result");
  for (PyObject *value : values)
    operands.emplace_back(value);
  for (size_t i = 0; i < numResults; ++i)
    outputs.emplace_back(isTuple ? PyTuple_GET_ITEM(out.ptr(), i) : out);
}

bool ElementwiseCall::addArrays(Caller &caller) const {
  auto add = [&](const std::optional<View> &view) {
    return !view || caller.add(*view);
  };
  return llvm::all_of(operands, [&](auto &each) { return add(each.view); }) &&
         llvm::all_of(outputs, [&](auto &each) { return add(each.buffer); });
}

void ElementwiseCall::prepare(llvm::ArrayRef<SubfloorDType> numberDTypes,
                              llvm::ArrayRef<SubfloorDType> resultDTypes) {
  arguments.resize_for_overwrite(operands.size());
  for (auto [operand, dtype, argument] :
       llvm::zip_equal(operands, numberDTypes, arguments))
    operand.describe(dtype, argument);
  auto count = static_cast<int64_t>(arguments.size());
  results.resize_for_overwrite(outputs.size());
  for (auto [result, dtype] : llvm::zip_equal(results, resultDTypes)) {
    result.dtype = dtype;
    if (!runtime::broadcastShapes(arguments.data(), count, result))
      throwError(SUBFLOOR_SHAPE_MISMATCH,
                 runtime::describeMismatch(arguments.data(), count));
  }
}

static bool fits(const SubfloorTensor &out, const SubfloorTensor &result) {
  return out.dtype == result.dtype && getShape(out) == getShape(result);
}

bool ElementwiseCall::doBuffersFit() const {
  for (auto [output, result] : llvm::zip_equal(outputs, results))
    if (output.buffer && !fits(output.buffer->getTensor(), result))
      return false;
  return true;
}

[[noreturn]] static void refuseBuffer(const SubfloorTensor &out,
                                      const SubfloorTensor &result) {
  if (out.dtype != result.dtype)
    nb::raise_type_error("out is %s, but the result is %s",
                         getInfo(out.dtype).name, getInfo(result.dtype).name);
  throwError(SUBFLOOR_SHAPE_MISMATCH,
             "out has the shape " + formatShape(out.shape, out.rank) +
                 ", but the result has " +
                 formatShape(result.shape, result.rank));
}

nb::object ElementwiseCall::run(ArrayKind kind, const Queue *queue,
                                Launch launch) {
  int dims[SUBFLOOR_MAX_RANK];
  llvm::MutableArrayRef<int> order(dims, results.front().rank);
  std::iota(order.begin(), order.end(), 0);
  sortByStride(order, arguments);
  for (auto [output, result] : llvm::zip_equal(outputs, results)) {
    if (!output.buffer) {
      result.place = queue ? SUBFLOOR_GPU : SUBFLOOR_CPU;
      output.array = allocate(result, order, kind, queue);
    } else if (fits(output.buffer->getTensor(), result)) {
      assign(result, output.buffer->getTensor());
    } else {
      refuseBuffer(output.buffer->getTensor(), result);
    }
  }

  llvm::ArrayRef<int64_t> shape = getShape(results.front());
  int64_t size = llvm::is_contained(shape, 0) ? 0 : llvm::product_of(shape);
  try {
    if (size)
      launch(arguments.data(), results.data(), size);
  } catch (const nb::python_error &error) {
    if (!error.matches(PyExc_ZeroDivisionError) || !isDTypeProbe(size))
      throw;
  }

  for (Output &output : outputs) {
    if (output.buffer)
      output.buffer->commit();
    else if (kind == ArrayKind::NumPy && shape.empty())
      output.array = check(PyArray_Return(asNumPy(output.array.release())));
  }
  if (outputs.size() == 1)
    return std::move(outputs.front().array);
  nb::object tuple =
      check(PyTuple_New(static_cast<Py_ssize_t>(outputs.size())));
  for (auto [i, output] : llvm::enumerate(outputs))
    PyTuple_SET_ITEM(tuple.ptr(), i, output.array.release().ptr());
  return tuple;
}
