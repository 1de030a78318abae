//===- Accelerate.cpp - Public functions that start in C ------------------===//
//
// A function in Python would add a sixth to a short call, and one of nanobind's
// can be neither pickled nor inspected. So a plain C function stands in front.
// It gives the usual calls to a `direct` function of the extension, which
// returns None if it needs help, and the rest to the `general` one in Python.
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "NumPy.h"

#include <nanobind/stl/string.h>

#include <array>

using namespace subfloor::python;
using namespace nb::literals;

namespace {
struct Front {
  /// Never released.
  nb::handle direct, general;
  /// A usual call has so many arguments, and perhaps the next one as `keyword`.
  Py_ssize_t numRequired;
  std::string keyword;

  std::string name, documentation;
  PyMethodDef definition;
};
} // namespace

/// A C function that pickles has no state, so each has a slot here.
static std::array<Front, 2> fronts;

template <size_t Slot>
static PyObject *enter(PyObject *, PyObject *const *arguments, Py_ssize_t count,
                       PyObject *keywords) {
  const Front &front = fronts[Slot];
  bool hasKeyword =
      keywords && PyTuple_GET_SIZE(keywords) == 1 &&
      PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, 0),
                                       front.keyword.c_str()) == 0;
  if (count == front.numRequired && (!keywords || hasKeyword)) {
    PyObject *result = PyObject_Vectorcall(front.direct.ptr(), arguments,
                                           count + hasKeyword, nullptr);
    if (result != Py_None)
      return result;
    Py_DECREF(result);
  }
  return PyObject_Vectorcall(front.general.ptr(), arguments, count, keywords);
}

static nb::object accelerate(size_t slot, nb::handle general, nb::handle direct,
                             Py_ssize_t numRequired, const std::string &keyword,
                             const std::string &documentation) {
  static constexpr std::array kEntries = {enter<0>, enter<1>};
  Front &front = fronts.at(slot);
  front.direct = direct.inc_ref();
  front.general = general.inc_ref();
  front.numRequired = numRequired;
  front.keyword = keyword;
  front.name = nb::cast<std::string>(general.attr("__name__"));
  front.documentation = documentation;
  front.definition = {front.name.c_str(),
                      reinterpret_cast<PyCFunction>(
                          reinterpret_cast<void (*)()>(kEntries[slot])),
                      METH_FASTCALL | METH_KEYWORDS,
                      front.documentation.c_str()};
  return check(
      PyCFunction_NewEx(&front.definition, nullptr, nb::str("subfloor").ptr()));
}

void subfloor::python::bindAccelerate(nb::module_ &module) {
  module.def("accelerate", accelerate, "slot"_a, "general"_a, "direct"_a,
             "num_required"_a, "keyword"_a, "documentation"_a);
}
