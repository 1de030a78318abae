//===- DivisionKernel.h - The kernels of the six divisions ------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_DIVISIONKERNEL_H
#define SUBFLOOR_PYTHON_DIVISIONKERNEL_H

#include "Compile.h"

namespace subfloor::python {

/// Which results of which `divmod` a public function gives.
struct Division {
  const char *name, *rounding;
  bool hasQuotient, hasRemainder;

  unsigned getNumResults() const { return hasQuotient + hasRemainder; }
};

inline constexpr Division kDivisions[] = {
    {"floor_divide", "floor", true, false},
    {"remainder", "floor", false, true},
    {"divmod", "floor", true, true},
    {"fmod", "trunc", false, true},
    {"ceil_divide", "ceil", true, false},
    {"trunc_divide", "trunc", true, false}};

/// The division called `name`, or a ValueError.
const Division &getDivision(std::string_view name);

/// All that a kernel is specialised on. It serves any rank and layout.
struct DivisionForm {
  const Division *division;
  SubfloorDType lhs, rhs, result;
  bool isScalarDivisor, isZeroAllowed, isCuda;

  std::string getSource() const;

  /// Needs the GIL.
  Kernel &getKernel() const;
};

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_DIVISIONKERNEL_H
