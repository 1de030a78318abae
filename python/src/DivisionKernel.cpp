//===- DivisionKernel.cpp - The kernels of the six divisions --------------===//

#include "DivisionKernel.h"

#include "Elementwise.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace subfloor;
using namespace subfloor::python;
using llvm::formatv;

const Division &python::getDivision(std::string_view name) {
  for (const Division &division : kDivisions)
    if (division.name == name)
      return division;
  throw nb::value_error("there is no such division");
}

Kernel &DivisionForm::getKernel() const {
  uint64_t key = division - kDivisions;
  for (int field : std::initializer_list<int>{lhs, rhs, result, isScalarDivisor,
                                              isZeroAllowed, isCuda})
    key = key << 8 | field;
  static auto &kernels = *new std::map<uint64_t, Kernel>;
  return kernels[key];
}

/// The `arith` op for a promotion of NumPy's, which never narrows.
static const char *getPromotionOp(SubfloorDType from, SubfloorDType to) {
  DTypeKind kind = getInfo(from).kind;
  if (kind == DTypeKind::Float)
    return "extf";
  if (getInfo(to).kind == DTypeKind::Float)
    return kind == DTypeKind::Signed ? "sitofp" : "uitofp";
  return kind == DTypeKind::Signed ? "extsi" : "extui";
}

/// The promotions are part of the kernel. The caller never sees this text, so
/// its errors have no location.
std::string DivisionForm::getSource() const {
  const DTypeInfo &info = getInfo(result);
  std::string body;
  auto promote = [&](std::string value, SubfloorDType dtype) {
    if (dtype == result)
      return value;
    body += formatv("{0}_wide = arith.{1} {0} : {2} to {3}\n", value,
                    getPromotionOp(dtype, result), getInfo(dtype).spelling,
                    info.spelling);
    return value + "_wide";
  };
  std::string a = promote("%a", lhs), b = promote("%b", rhs);
  if (info.isInteger() && !isZeroAllowed) {
    body += formatv("%d = subfloor_exec.require {0}, {0}, division_by_zero, "
                    "\"an integer divisor is 0; pass on_zero=\\\"zero\\\" to "
                    "get 0 instead\" : {1}, {1}\n",
                    b, info.spelling);
    b = "%d";
  }
  body += formatv("%q, %r = subfloor_exec.divmod {0} {1} {2}, {3} {4} : {5}\n",
                  division->rounding,
                  info.kind == DTypeKind::Unsigned ? "unsigned" : "", a, b,
                  isZeroAllowed ? "on_zero(zero)" : "", info.spelling);

  auto listResults = [&](const std::string &quotient,
                         const std::string &remainder) {
    if (division->getNumResults() == 2)
      return quotient + ", " + remainder;
    return division->hasQuotient ? quotient : remainder;
  };
  std::string types = listResults(info.spelling, info.spelling);
  std::string kernel =
      formatv("subfloor_exec.kernel @kernel : ({0}, {1}) -> ({2}) reads "
              "[broadcast, {3}] {4} {{\n"
              "^body(%a: {0}, %b: {1}):\n{5}subfloor_exec.yield {6} : {2}\n}\n",
              getInfo(lhs).spelling, getInfo(rhs).spelling, types,
              isScalarDivisor ? "scalar" : "divisor", isCuda ? "on_device" : "",
              body, listResults("%q", "%r"));
  std::string port = spellPort(result, isCuda);
  return formatv("{0}subfloor_exec.entry @divide \"divide\" = @kernel {1} "
                 "arguments [{2}, {3}] results [{4}] loc(unknown)\n",
                 kernel, isCuda ? "uses_device" : "", spellPort(lhs, isCuda),
                 spellPort(rhs, isCuda), listResults(port, port));
}
