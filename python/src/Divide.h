//===- Divide.h - The direct way to divide arrays ---------------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_DIVIDE_H
#define SUBFLOOR_PYTHON_DIVIDE_H

#include "DivisionKernel.h"

namespace subfloor::python {

/// Serves the calls that need no help from Python, and returns null for others.
nb::object tryDivide(const Division &division, nb::handle a, nb::handle b,
                     nb::handle out, bool isZeroAllowed);

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_DIVIDE_H
