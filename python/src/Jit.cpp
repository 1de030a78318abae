//===- Jit.cpp - Calling a function that `jit` has wrapped ----------------===//
//
// Python traces the function once for each combination of argument types, and
// leaves a plan here. A usual call then finds its plan and runs the kernel, and
// no Python code runs.
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "Compile.h"
#include "Elementwise.h"
#include "subfloor/Runtime/ABI.h"
#include "subfloor/Support/FloatEnvironment.h"
#include "llvm/ADT/StringMap.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>
#include <numpy/arrayscalars.h>

using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;

using Objects = llvm::ArrayRef<PyObject *>;
using Indices = std::vector<unsigned>;

static Objects getItems(nb::handle tuple) {
  return {&PyTuple_GET_ITEM(tuple.ptr(), 0),
          static_cast<size_t>(PyTuple_GET_SIZE(tuple.ptr()))};
}

//===----------------------------------------------------------------------===//
// Plans
//===----------------------------------------------------------------------===//

namespace {
/// What `Kernel` in `_jit_ir.py` says of a traced function.
struct Plan {
  /// `load` takes whether the kernel is for a device, and returns it compiled.
  Plan(nb::handle kernel, nb::object load);

  /// Returns the object that each input reads. `computed` owns those that are
  /// no arguments.
  llvm::SmallVector<PyObject *>
  findInputs(Objects arguments,
             llvm::SmallVectorImpl<nb::object> &computed) const;

  /// Whether one kernel is sure to give each result its own shape.
  bool isOneKernel(llvm::ArrayRef<Operand> inputs) const;

  /// Whether the kernel checks for zero only numbers that are not.
  bool hasNeedlessChecks(llvm::ArrayRef<Operand> inputs) const;

  SubfloorEntry getEntry(bool isCuda);

  /// A function and the slots of its operands, or a constant and none.
  std::vector<std::pair<nb::object, Indices>> steps;
  Indices inputSlots;
  llvm::SmallVector<SubfloorDType> inputDTypes, resultDTypes;
  /// For each result, the inputs that give it its shape.
  std::vector<Indices> resultArrays;
  /// The inputs that are checked for zero, if no other divisor is.
  Indices checkedInputs;
  bool isTuple;
  nb::object load, executables[2];
};
} // namespace

Plan::Plan(nb::handle kernel, nb::object load)
    : steps(nb::cast<decltype(steps)>(kernel.attr("steps"))),
      resultArrays(nb::cast<decltype(resultArrays)>(kernel.attr("arrays"))),
      checkedInputs(nb::cast<Indices>(kernel.attr("checked_inputs"))),
      isTuple(nb::cast<bool>(kernel.attr("is_tuple"))), load(std::move(load)) {
  for (nb::handle input : kernel.attr("inputs")) {
    inputSlots.push_back(nb::cast<unsigned>(input.attr("slot")));
    inputDTypes.push_back(getDType(input.attr("dtype")));
  }
  for (nb::handle result : kernel.attr("results"))
    resultDTypes.push_back(getDType(result.attr("dtype")));
}

llvm::SmallVector<PyObject *>
Plan::findInputs(Objects arguments,
                 llvm::SmallVectorImpl<nb::object> &computed) const {
  auto gather = [&](const Indices &slots) {
    llvm::SmallVector<PyObject *> objects;
    for (unsigned slot : slots)
      objects.push_back(slot < arguments.size()
                            ? arguments[slot]
                            : computed[slot - arguments.size()].ptr());
    return objects;
  };
  if (!steps.empty()) {
    DefaultFloatEnvironment environment;
    for (const auto &[object, slots] : steps)
      computed.push_back(slots.empty() ? object
                                       : check(PyObject_Vectorcall(
                                             object.ptr(), gather(slots).data(),
                                             slots.size(), nullptr)));
  }
  return gather(inputSlots);
}

static bool broadcastsTo(llvm::ArrayRef<int64_t> from,
                         llvm::ArrayRef<int64_t> to) {
  return from.size() <= to.size() &&
         llvm::equal(from, to.take_back(from.size()),
                     [](int64_t a, int64_t b) { return a == b || a == 1; });
}

bool Plan::isOneKernel(llvm::ArrayRef<Operand> inputs) const {
  auto isCoveredBy = [&](const Operand &input, const Indices &arrays) {
    return input.getShape().empty() || llvm::any_of(arrays, [&](unsigned i) {
             return broadcastsTo(input.getShape(), inputs[i].getShape());
           });
  };
  if (inputs.size() + resultDTypes.size() > runtime::kMaxOperands)
    return false;
  for (const Indices &arrays : resultArrays)
    for (const Operand &input : inputs)
      if (!isCoveredBy(input, arrays))
        return false;
  return true;
}

bool Plan::hasNeedlessChecks(llvm::ArrayRef<Operand> inputs) const {
  return !checkedInputs.empty() && llvm::all_of(checkedInputs, [&](unsigned i) {
    return inputs[i].isNonZeroNumber();
  });
}

SubfloorEntry Plan::getEntry(bool isCuda) {
  nb::object &executable = executables[isCuda];
  if (!executable.is_valid()) {
    nb::object loaded = load(isCuda);
    // Another thread may have been quicker, and be running its kernel now.
    if (!executable.is_valid())
      executable = loaded;
  }
  return nb::inst_ptr<Loaded>(executable)->getFunctions().front().entry;
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

/// Numbers all that a trace knows of an argument. Returns nothing for one that
/// Python must convert first.
static std::optional<int32_t> encodeType(PyObject *argument) {
  auto encodeArray = [](PyArray_Descr *descr, int rank) {
    return 2 * descr->type_num + (rank > 0);
  };
  if (PyArray_CheckExact(argument))
    return encodeArray(PyArray_DESCR(asNumPy(argument)),
                       PyArray_NDIM(asNumPy(argument)));
  if (PyLong_CheckExact(argument))
    return -1;
  if (PyFloat_CheckExact(argument))
    return -2;
  if (PyBool_Check(argument))
    return -3;
  if (PyArray_IsScalar(argument, Generic)) {
    PyArray_Descr *descr = PyArray_DescrFromScalar(argument);
    nb::object owner = check(reinterpret_cast<PyObject *>(descr));
    return encodeArray(descr, 0);
  }
  View view(argument, Access::Read);
  if (!view.isValid())
    return std::nullopt;
  return encodeArray(getDescr(view.getTensor().dtype), view.getTensor().rank);
}

namespace {
/// The base of `subfloor.JitFunction`.
class JitFunction {
public:
  /// Runs one kernel, and returns what the function does. Without a `known`
  /// caller, it returns null if the call needs help from Python.
  nb::object run(Objects arguments, nb::handle out, bool isZeroAllowed,
                 const Caller *known);

private:
  Plan *findPlan(Objects arguments, bool isZeroAllowed);

  /// Guarded by the GIL. A plan never moves, and stays as long as this does.
  llvm::StringMap<Plan> plans;
};
} // namespace

Plan *JitFunction::findPlan(Objects arguments, bool isZeroAllowed) {
  llvm::SmallVector<int32_t> codes = {isZeroAllowed};
  for (PyObject *argument : arguments) {
    std::optional<int32_t> code = encodeType(argument);
    if (!code)
      return nullptr;
    codes.push_back(*code);
  }
  llvm::StringRef key(reinterpret_cast<const char *>(codes.data()),
                      codes.size_in_bytes());
  if (auto found = plans.find(key); found != plans.end())
    return &found->second;

  nb::list list;
  for (nb::handle argument : arguments)
    list.append(argument);
  nb::object made = nb::find(this).attr("_plan")(list, isZeroAllowed);
  Plan plan(made[0], made[1]);
  return &plans.try_emplace(key, std::move(plan)).first->second;
}

nb::object JitFunction::run(Objects arguments, nb::handle out,
                            bool isZeroAllowed, const Caller *known) {
  Plan *plan = findPlan(arguments, isZeroAllowed);
  if (!plan)
    return {};
  llvm::SmallVector<nb::object> computed;
  ElementwiseCall call(plan->findInputs(arguments, computed), out,
                       plan->resultDTypes.size());
  Caller found;
  if (!known &&
      !(call.addArrays(found) && plan->isOneKernel(call.getOperands())))
    return {};
  const Caller &caller = known ? *known : found;
  const Queue *queue = caller.getQueue();
  // A GPU kernel with no check is not waited for, and a graph can record it.
  if (queue && plan->hasNeedlessChecks(call.getOperands()))
    return run(arguments, out, /*isZeroAllowed=*/true, known);

  call.prepare(plan->inputDTypes, plan->resultDTypes);
  nb::object made = call.run(
      caller.kind, queue,
      [&](const SubfloorTensor *inputs, SubfloorTensor *results, int64_t size) {
        runKernel(plan->getEntry(queue != nullptr), queue, inputs, results,
                  size);
      });
  // The caller in Python puts the results into their final form itself.
  bool isLoneItem = plan->isTuple && plan->resultDTypes.size() == 1;
  return isLoneItem && !known ? nb::make_tuple(made) : made;
}

static nb::object tryCall(PyObject *self, PyObject *arguments,
                          PyObject *keywords) {
  nb::handle out = nb::none();
  bool isZeroAllowed = false;
  auto is = [](PyObject *text, const char *expected) {
    return PyUnicode_Check(text) &&
           PyUnicode_CompareWithASCIIString(text, expected) == 0;
  };
  PyObject *name, *value;
  for (Py_ssize_t i = 0;
       keywords && PyDict_Next(keywords, &i, &name, &value);) {
    if (is(name, "out"))
      out = value;
    else if (is(name, "on_zero") && (is(value, "zero") || is(value, "error")))
      isZeroAllowed = is(value, "zero");
    else
      return {};
  }
  if (!nb::inst_ready(self))
    throw nb::type_error("the function has not been initialized");
  return nb::inst_ptr<JitFunction>(self)->run(getItems(arguments), out,
                                              isZeroAllowed, /*known=*/nullptr);
}

static PyObject *call(PyObject *self, PyObject *arguments, PyObject *keywords) {
  return catchErrors([&] {
    nb::object made = tryCall(self, arguments, keywords);
    if (made.is_valid())
      return made;
    nb::object general = nb::handle(self).attr("_call_any");
    return check(PyObject_Call(general.ptr(), arguments, keywords));
  });
}

void python::bindJit(nb::module_ &module) {
  module.attr("MAX_OPERANDS") = runtime::kMaxOperands;
  static PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void *>(call)},
                                {0, nullptr}};
  nb::class_<JitFunction>(module, "JitFunction", nb::type_slots(slots))
      .def(nb::init<>())
      .def(
          "_run",
          [](JitFunction &self, bool isZeroAllowed, const nb::tuple &arguments,
             const nb::tuple &outs, ArrayKind kind,
             std::optional<Queue> queue) {
            Caller caller{kind, std::move(queue)};
            return self.run(getItems(arguments), outs, isZeroAllowed, &caller);
          },
          "zero_allowed"_a, "arguments"_a, "outs"_a, "kind"_a,
          "queue"_a.none());
}
