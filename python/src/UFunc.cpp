//===- UFunc.cpp - Real ufuncs around our kernels -------------------------===//
//
// NumPy's machinery brings `where=`, casting, reductions, subclasses and
// `__array_ufunc__`. Each of our ufuncs has the loops and the promotion of
// NumPy's own, with our kernels in the loops that we have one for.
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "Elementwise.h"
#include "InnerLoop.h"
#include "subfloor/Support/FloatEnvironment.h"

#include <nanobind/stl/string.h>

#include <cfenv>
#include <deque>

using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;

namespace {
struct Loop {
  /// Unset in a loop that we have no kernel for.
  DivisionForm form;
  /// NumPy's loop for the same bits, or null.
  PyUFuncGenericFunction numPyLoop = nullptr;
  void *numPyState = nullptr;
};

/// All that one of our ufuncs points to. It is never released.
struct Definition {
  const Division &division;
  bool isZeroAllowed;
  std::string name;
  /// Takes the calls of the ufunc.
  nb::object front;

  /// The ufunc of NumPy's whose promotion it has.
  PyUFuncObject *model = nullptr;
  /// What a call of the ufunc would run if it had no `front`.
  vectorcallfunc machinery = nullptr;

  std::deque<Loop> loops = {};
  std::vector<PyUFuncGenericFunction> functions = {};
  std::vector<void *> states = {};
  std::vector<char> types = {};
  bool hasBFloat16 = false;

  Loop *addLoop(DivisionForm form) {
    form.isZeroAllowed = isZeroAllowed && getInfo(form.result).isInteger();
    return &loops.emplace_back(Loop{form});
  }
};
} // namespace

static Definition &getDefinition(PyObject *ufunc) {
  return *static_cast<Definition *>(
      reinterpret_cast<PyUFuncObject *>(ufunc)->ptr);
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// Runs what needs Python. NumPy raises the error that it throws, if any.
static void runInPython(llvm::function_ref<void()> work) {
  runWithGil([&] {
    // NumPy goes on with the next rows after an error.
    if (!PyErr_Occurred())
      Py_XDECREF(catchErrors([&] { return work(), nb::none(); }));
  });
}

/// Returns null after an error.
static SubfloorEntry findOrCompile(const DivisionForm &form) {
  Kernel &kernel = form.getKernel();
  if (!kernel.getEntry())
    runInPython([&] { kernel.compile(form.getSource(), /*isCuda=*/false); });
  return kernel.getEntry();
}

/// For a dtype without a kernel. It drops the flags from which NumPy would make
/// warnings, as our kernels do.
static void divideInNumPy(char **data, const npy_intp *sizes,
                          const npy_intp *steps, void *state) {
  const auto &loop = *static_cast<const Loop *>(state);
  DefaultFloatEnvironment environment;
  loop.numPyLoop(data, sizes, steps, loop.numPyState);
}

/// Runs NumPy's loop where that is the quicker and gives no error: on short
/// rows, as between the gaps of `where=`, and in reductions.
static bool tryInNumPy(const Loop &loop, const Row &row) {
  bool isInteger = getInfo(loop.form.result).isInteger();
  if (!loop.numPyLoop ||
      (row.getSize() >= (isInteger ? 128 : 32) && row.isParallel()))
    return false;
  // Saving the flags takes longer than a few integers do.
  std::optional<DefaultFloatEnvironment> environment;
  if (!isInteger || row.hasRiskyDivisor()) {
    if (isInteger && !loop.form.isZeroAllowed && row.hasDivisor(0))
      return false;
    environment.emplace();
  }
  row.run(loop.numPyLoop, loop.numPyState, row.getSize());
  return true;
}

static void divideRow(char **data, const npy_intp *sizes, const npy_intp *steps,
                      void *state) {
  const auto &loop = *static_cast<const Loop *>(state);
  Row row(loop.form, data, *sizes, steps);
  if (row.getSize() == 0 || tryInNumPy(loop, row))
    return;

  DivisionForm form = loop.form;
  form.isScalarDivisor = row.hasOneDivisor();
  // A count has no NaT, so NumPy warns of the 0 that it gives, and so do we.
  form.isWatched = form.times == Times::Both && form.division->hasQuotient &&
                   !std::fetestexcept(FE_INVALID);
  SubfloorContext context = makeContext(/*queue=*/nullptr);
  npy_intp step = row.isParallel() ? row.getSize() : 1;
  while (row.getSize()) {
    SubfloorEntry entry = findOrCompile(form);
    if (!entry)
      return;
    SubfloorStatus status = row.run(entry, context, step);
    if (status == SUBFLOOR_OK) {
      row.dropFront(step);
    } else if (status == kNumPyMayWarn) {
      std::feraiseexcept(FE_INVALID);
      form.isWatched = false;
    } else {
      return runInPython([&] {
        if (status != SUBFLOOR_DIVISION_BY_ZERO || !isDTypeProbe(*sizes))
          throwError(status, context.error);
      });
    }
  }
}

//===----------------------------------------------------------------------===//
// Ufuncs
//===----------------------------------------------------------------------===//

static int promoteToBFloat16(PyObject *ufunc, PyArray_DTypeMeta *const *,
                             PyArray_DTypeMeta *const *signature,
                             PyArray_DTypeMeta **promoted) {
  // A `dtype=` is the signature of the results, and holds for the operands too.
  PyArray_DTypeMeta *common =
      signature[2] ? signature[2] : NPY_DTYPE(getDescr(SUBFLOOR_BFLOAT16));
  for (int i = 0; i < reinterpret_cast<PyUFuncObject *>(ufunc)->nargs; ++i) {
    promoted[i] = signature[i] ? signature[i] : common;
    Py_INCREF(promoted[i]);
  }
  return 0;
}

/// ml_dtypes tells NumPy's own ufuncs that some types promote to bfloat16. This
/// tells ours the same.
static void copyBFloat16Promotions(PyObject *ufunc, PyUFuncObject *model) {
  nb::handle bfloat16 = getNumPyDType(SUBFLOOR_BFLOAT16);
  auto asHandle = [](auto *object) {
    return nb::handle(reinterpret_cast<PyObject *>(object));
  };
  llvm::SmallVector<std::pair<nb::handle, nb::handle>> others = {
      {asHandle(&PyLong_Type), asHandle(&PyArray_PyLongDType)},
      {asHandle(&PyFloat_Type), asHandle(&PyArray_PyFloatDType)}};
  for (SubfloorDType dtype : {SUBFLOOR_BOOL, SUBFLOOR_INT8, SUBFLOOR_UINT8})
    others.emplace_back(getNumPyDType(dtype), getNumPyDType(dtype).type());
  auto addResults = [&](nb::handle a, nb::handle b) {
    return model->nout == 1 ? nb::make_tuple(a, b, nb::none())
                            : nb::make_tuple(a, b, nb::none(), nb::none());
  };
  nb::object promoter =
      check(PyCapsule_New(reinterpret_cast<void *>(promoteToBFloat16),
                          "numpy._ufunc_promoter", nullptr));
  for (auto [type, meta] : others) {
    nb::object resolved =
        asHandle(model).attr("resolve_dtypes")(addResults(bfloat16, type));
    if (!nb::object(resolved[0]).equal(bfloat16))
      continue;
    for (const nb::tuple &types :
         {addResults(bfloat16.type(), meta), addResults(meta, bfloat16.type())})
      if (PyUFunc_AddPromoter(ufunc, types.ptr(), promoter.ptr()) < 0)
        throw nb::python_error();
  }
}

/// This dtype has no number until somebody has imported ml_dtypes.
static void addBFloat16IfKnown(PyObject *ufunc) {
  Definition &definition = getDefinition(ufunc);
  if (definition.hasBFloat16 || !isBFloat16Known())
    return;
  int number = getDescr(SUBFLOOR_BFLOAT16)->type_num;
  definition.hasBFloat16 = true;
  Loop *loop = definition.addLoop({&definition.division, SUBFLOOR_BFLOAT16,
                                   SUBFLOOR_BFLOAT16, SUBFLOOR_BFLOAT16});
  if (PyUFunc_RegisterLoopForType(reinterpret_cast<PyUFuncObject *>(ufunc),
                                  number, divideRow,
                                  /*arg_types=*/nullptr, loop) < 0)
    throw nb::python_error();
  copyBFloat16Promotions(ufunc, definition.model);
}

static int resolveTypes(PyUFuncObject *ufunc, NPY_CASTING casting,
                        PyArrayObject **operands, PyObject *signature,
                        PyArray_Descr **dtypes) {
  PyUFuncObject *model =
      getDefinition(reinterpret_cast<PyObject *>(ufunc)).model;
  return model->type_resolver(model, casting, operands, signature, dtypes);
}

/// Copies the model's table of loops. A division that NumPy lacks keeps only
/// those that we have a kernel for.
static void defineLoops(Definition &definition) {
  PyUFuncObject *namesake = findNumPyUFunc(definition.division);
  definition.model = namesake ? namesake : findNumPyUFunc(kDivisions[0]);
  const PyUFuncObject &model = *definition.model;
  for (int i = 0; i < model.ntypes; ++i) {
    llvm::ArrayRef<char> types = getLoopTypes(model, i);
    std::optional<DivisionForm> form = findForm(definition.division, types);
    if (!form && !namesake)
      continue;
    Loop *loop =
        form ? definition.addLoop(*form) : &definition.loops.emplace_back();
    if (namesake && loop->form.times == Times::None) {
      loop->numPyLoop = model.functions[i];
      loop->numPyState = model.data ? model.data[i] : nullptr;
    }
    definition.functions.push_back(form ? divideRow : divideInNumPy);
    definition.states.push_back(loop);
    llvm::append_range(definition.types, types);
  }
}

/// A library that wraps arrays calls the ufunc again on what it has unwrapped.
/// Those calls go to `front`, so that they get the direct way too.
static nb::object makeUFunc(const std::string &name,
                            const std::string &division, bool isZeroAllowed,
                            nb::object front) {
  auto &definition = *new Definition{getDivision(division), isZeroAllowed, name,
                                     std::move(front)};
  defineLoops(definition);
  nb::object object = check(PyUFunc_FromFuncAndData(
      definition.functions.data(), definition.states.data(),
      definition.types.data(), static_cast<int>(definition.functions.size()),
      /*nin=*/2, definition.model->nout, PyUFunc_None, definition.name.c_str(),
      /*doc=*/nullptr, /*unused=*/0));
  auto *ufunc = reinterpret_cast<PyUFuncObject *>(object.inc_ref().ptr());
  ufunc->ptr = &definition;
  ufunc->type_resolver = resolveTypes;
  definition.machinery = std::exchange(
      ufunc->vectorcall, [](PyObject *self, PyObject *const *arguments,
                            size_t flags, PyObject *keywords) {
        return PyObject_Vectorcall(getDefinition(self).front.ptr(), arguments,
                                   flags, keywords);
      });
  return object;
}

/// Must come before each use of one of our ufuncs, which it returns.
static nb::handle prepareUFunc(nb::handle ufunc) {
  if (!PyObject_TypeCheck(ufunc.ptr(), &PyUFunc_Type) ||
      reinterpret_cast<PyUFuncObject *>(ufunc.ptr())->type_resolver !=
          resolveTypes)
    throw nb::type_error("expected a ufunc of Subfloor's");
  addBFloat16IfKnown(ufunc.ptr());
  return ufunc;
}

/// Takes one of our ufuncs and then its arguments, and bypasses its `front`.
static PyObject *callUFunc(PyObject *, PyObject *const *arguments,
                           Py_ssize_t count, PyObject *keywords) {
  return catchErrors([&] {
    PyObject *ufunc = prepareUFunc(count ? arguments[0] : Py_None).ptr();
    return check(getDefinition(ufunc).machinery(ufunc, arguments + 1, count - 1,
                                                keywords));
  });
}

void python::bindUFunc(nb::module_ &module) {
  module.def("make_ufunc", makeUFunc, "name"_a, "division"_a, "zero_allowed"_a,
             "front"_a);
  module.def("prepare_ufunc", prepareUFunc, "ufunc"_a);
  static PyMethodDef functions[] = {
      {"call_ufunc",
       reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(callUFunc)),
       METH_FASTCALL | METH_KEYWORDS, nullptr},
      {}};
  if (PyModule_AddFunctions(module.ptr(), functions) < 0)
    throw nb::python_error();
}
