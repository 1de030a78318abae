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

/// Which operands are `timedelta64`: an int64 whose least value means NaT.
enum class Times { None, Dividend, Both };

/// How the check of a watched kernel fails.
inline constexpr SubfloorStatus kNumPyMayWarn = SUBFLOOR_VALUE_DOES_NOT_FIT;

/// All that a kernel is specialised on. It serves any rank and layout.
struct DivisionForm {
  const Division *division;
  /// The first two decide the third.
  SubfloorDType lhs, rhs, result;
  bool isScalarDivisor = false, isZeroAllowed = false, isCuda = false;
  Times times = Times::None;
  /// Fails wherever NumPy's loop might raise a floating-point flag, except for
  /// the integer zero divisors that `isZeroAllowed` decides on.
  bool isWatched = false;

  std::string getSource() const;

  /// Needs no GIL.
  Kernel &getKernel() const;
};

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_DIVISIONKERNEL_H
