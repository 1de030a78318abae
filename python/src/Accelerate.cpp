//===- Accelerate.cpp - Divisions that start in C -------------------------===//
//
// A function in Python would add a sixth to a short call. So the class of the
// public divisions has a base in C, which takes each call first. It hands to
// the class's own `__call__` whatever the direct way cannot serve.
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "Divide.h"

#include <structmember.h>

using namespace subfloor::python;

namespace {
struct Accelerated {
  PyObject base;
  vectorcallfunc vectorcall;
  const Division *division;
};
} // namespace

static bool isText(PyObject *value, const char *text) {
  return PyUnicode_CheckExact(value) &&
         PyUnicode_CompareWithASCIIString(value, text) == 0;
}

/// Serves a call that has two operands, and at most `out` and `on_zero`.
static nb::object tryCall(const Division &division, PyObject *const *arguments,
                          Py_ssize_t count, PyObject *keywords) {
  if (count != 2 && count != 3)
    return {};
  PyObject *out = count == 3 ? arguments[2] : Py_None;
  bool isZeroAllowed = false;
  for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
    PyObject *name = PyTuple_GET_ITEM(keywords, i),
             *value = arguments[count + i];
    if (count == 2 && isText(name, "out"))
      out = value;
    else if (isText(name, "on_zero") && isText(value, "zero"))
      isZeroAllowed = true;
    else if (!isText(name, "on_zero") || !isText(value, "error"))
      return {};
  }
  if (out == Py_Ellipsis)
    return {};
  return tryDivide(division, arguments[0], arguments[1], out, isZeroAllowed);
}

static PyObject *call(PyObject *self, PyObject *const *arguments, size_t flags,
                      PyObject *keywords) {
  return catchErrors([&] {
    nb::object result =
        tryCall(*reinterpret_cast<Accelerated *>(self)->division, arguments,
                PyVectorcall_NARGS(flags), keywords);
    if (result.is_valid())
      return result;
    return check(PyObject_Vectorcall(nb::getattr(self, "__call__").ptr(),
                                     arguments, flags, keywords));
  });
}

/// The first argument is the name of the division.
static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *) {
  return catchErrors([&] {
    const Division &division =
        getDivision(nb::str(nb::object(nb::handle(arguments)[0])).c_str());
    nb::object self = check(type->tp_alloc(type, 0));
    auto *fields = reinterpret_cast<Accelerated *>(self.ptr());
    fields->vectorcall = call;
    fields->division = &division;
    // Python withholds this from a class that defines `__call__`.
    type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
    return self;
  });
}

void subfloor::python::bindAccelerate(nb::module_ &module) {
  static PyMemberDef members[] = {{"__vectorcalloffset__", T_PYSSIZET,
                                   offsetof(Accelerated, vectorcall), READONLY,
                                   nullptr},
                                  {}};
  static PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void *>(create)},
                                {Py_tp_members, members},
                                {}};
  static PyType_Spec spec = {"subfloor._subfloor.Accelerated",
                             sizeof(Accelerated), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  module.attr("Accelerated") = check(PyType_FromSpec(&spec));
}
