//===- Function.cpp - Calling a compiled function -------------------------===//

#include "Bindings.h"
#include "Compile.h"
#include "TorchAllocator.h"
#include "View.h"
#include "subfloor/Support/FloatEnvironment.h"
#include "llvm/ADT/SmallVector.h"

#include <numpy/arrayscalars.h>

using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;

namespace {

/// The base of `subfloor.Function`, which keeps the executable alive.
struct Function {
  const Executable::Function &compiled;
  bool isCuda;
};

/// The arrays of one call.
class Call {
public:
  /// `outs` is empty, or has a buffer or None for each result.
  Call(const Function &function, const nb::tuple &arguments,
       const nb::tuple &outs);

  /// Fails unless the arrays need no help from Python.
  bool addArrays(Caller &caller) const;

  /// Returns None, the one result, or a tuple.
  nb::object run(ArrayKind kind, const Queue *queue) const;

private:
  const Function &function;
  const nb::tuple &outs;
  /// The arrays that stand in for numbers.
  llvm::SmallVector<nb::object, 1> numbers;
  llvm::SmallVector<View, 3> inputs;
  llvm::SmallVector<std::optional<View>, 1> buffers;
};

} // namespace

/// Makes an array of a number, and returns null for any other object. One of
/// Python's takes `dtype`, which must have values of its kind.
static nb::object convertNumber(nb::handle value, SubfloorDType dtype) {
  PyObject *object = value.ptr();
  if (!PyArray_CheckExact(object) && PyArray_IsScalar(object, Generic))
    return check(PyArray_FromScalar(object, nullptr));
  DTypeKind kind = getInfo(dtype).kind;
  bool fits = true;
  if (PyLong_CheckExact(object))
    fits = dtype != SUBFLOOR_BOOL;
  else if (PyFloat_CheckExact(object))
    fits = kind == DTypeKind::Float || kind == DTypeKind::Complex;
  else if (PyComplex_CheckExact(object))
    fits = kind == DTypeKind::Complex;
  else if (!PyBool_Check(object))
    return {};
  if (!fits)
    nb::raise_type_error("expected %s, got the %s %s", getInfo(dtype).name,
                         nb::inst_name(value).c_str(), nb::str(value).c_str());
  DefaultFloatEnvironment environment;
  getNumPyDType(dtype).inc_ref();
  return check(PyArray_FromAny(object, getDescr(dtype), 0, 0,
                               NPY_ARRAY_FORCECAST, nullptr));
}

Call::Call(const Function &function, const nb::tuple &arguments,
           const nb::tuple &outs)
    : function(function), outs(outs) {
  for (auto [i, expected] :
       llvm::enumerate(function.compiled.signature.arguments)) {
    nb::handle argument = arguments[i];
    if (nb::object array = convertNumber(argument, expected.dtype))
      argument = numbers.emplace_back(std::move(array));
    inputs.emplace_back(argument, Access::Read);
  }
  buffers.resize_for_overwrite(function.compiled.signature.results.size());
  for (size_t i = 0; i < std::min(buffers.size(), outs.size()); ++i)
    if (!outs[i].is_none())
      buffers[i].emplace(outs[i], Access::Write);
}

bool Call::addArrays(Caller &caller) const {
  return llvm::all_of(inputs,
                      [&](const View &view) { return caller.add(view); }) &&
         llvm::all_of(buffers,
                      [&](const std::optional<View> &view) {
                        return !view || caller.add(*view);
                      }) &&
         function.isCuda == caller.queue.has_value();
}

nb::object Call::run(ArrayKind kind, const Queue *queue) const {
  llvm::SmallVector<SubfloorTensor, 3> arguments;
  for (const View &view : inputs)
    arguments.push_back(view.getTensor());
  llvm::SmallVector<SubfloorTensor, 1> results;
  results.resize_for_overwrite(buffers.size());
  for (auto [result, buffer] : llvm::zip(results, buffers)) {
    if (buffer)
      result = buffer->getTensor();
    else
      result.data = nullptr;
  }

  std::optional<TorchAllocator> torch;
  if (kind == ArrayKind::Torch)
    torch.emplace(queue);
  python::run(queue, [&](SubfloorContext *context) {
    context->allocator = torch ? &*torch : nullptr;
    return function.compiled.entry(context, arguments.data(), results.data());
  });

  // Every result has an owner before anything else can fail.
  llvm::SmallVector<nb::object, 1> objects;
  for (auto [i, buffer] : llvm::enumerate(buffers))
    objects.push_back(buffer  ? nb::object(outs[i])
                      : torch ? torch->takeResult(results[i])
                              : makeOwner(results[i], queue));
  for (auto [object, result, buffer] : llvm::zip(objects, results, buffers)) {
    if (buffer)
      buffer->commit();
    else if (!torch)
      object = wrap(result, object, kind, queue);
  }
  if (objects.size() <= 1)
    return objects.empty() ? nb::none() : objects.front();
  nb::list list;
  for (nb::handle object : objects)
    list.append(object);
  return nb::tuple(list);
}

static nb::object call(nb::pointer_and_handle<Function> self,
                       const nb::args &arguments, nb::handle out) {
  const FunctionSignature &signature = self.p->compiled.signature;
  nb::tuple outs = out.is_none()                    ? nb::tuple()
                   : nb::isinstance<nb::tuple>(out) ? nb::borrow<nb::tuple>(out)
                                                    : nb::make_tuple(out);
  if (!out.is_none() && outs.size() != signature.results.size())
    nb::raise_type_error("%s has %zu results, but out has %zu buffers",
                         nb::str(decode(signature.name)).c_str(),
                         signature.results.size(), outs.size());
  if (arguments.size() != signature.arguments.size())
    nb::raise_type_error("%s takes %zu arguments, but %zu were given",
                         nb::str(decode(signature.name)).c_str(),
                         signature.arguments.size(), arguments.size());
  Call direct(*self.p, arguments, outs);
  if (Caller caller; direct.addArrays(caller))
    return direct.run(caller.kind, caller.getQueue());
  return self.h.attr("_call_any")(arguments, outs);
}

static nb::list getDTypes(llvm::ArrayRef<TensorSignature> tensors) {
  nb::list dtypes;
  for (const TensorSignature &tensor : tensors)
    dtypes.append(getNumPyDType(tensor.dtype));
  return dtypes;
}

void python::bindFunction(nb::module_ &module) {
  nb::class_<Function>(module, "Function")
      .def(
          "__init__",
          [](Function *self, const Loaded &executable, size_t index) {
            if (index >= executable.getFunctions().size())
              throw nb::index_error();
            new (self)
                Function{executable.getFunctions()[index], executable.isCuda};
          },
          "executable"_a, "index"_a, nb::keep_alive<1, 2>())
      .def_prop_ro(
          "_name",
          [](const Function &f) { return decode(f.compiled.signature.name); })
      .def_prop_ro("_argument_dtypes",
                   [](const Function &f) {
                     return getDTypes(f.compiled.signature.arguments);
                   })
      .def_prop_ro("_result_dtypes",
                   [](const Function &f) {
                     return getDTypes(f.compiled.signature.results);
                   })
      .def("__call__", call, "arguments"_a, "out"_a.none() = nb::none())
      .def(
          "_run",
          [](const Function &f, const nb::tuple &arguments,
             const nb::tuple &outs, ArrayKind kind, const Queue *queue) {
            return Call(f, arguments, outs).run(kind, queue);
          },
          "arguments"_a, "outs"_a, "kind"_a, "queue"_a.none());
}
