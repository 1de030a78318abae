//===- Bindings.h - The parts of the extension module -----------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_BINDINGS_H
#define SUBFLOOR_PYTHON_BINDINGS_H

#include <nanobind/nanobind.h>

namespace subfloor::python {

void bindAccelerate(nanobind::module_ &module);
void bindDivide(nanobind::module_ &module);
void bindFill(nanobind::module_ &module);
void bindFunction(nanobind::module_ &module);
void bindJit(nanobind::module_ &module);
void bindPatch(nanobind::module_ &module);
void bindText(nanobind::module_ &module);
void bindTorch(nanobind::module_ &module);
void bindUFunc(nanobind::module_ &module);

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_BINDINGS_H
