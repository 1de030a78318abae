//===- Divide.cpp - The direct way to divide arrays -----------------------===//

#include "Divide.h"

#include "Bindings.h"
#include "Elementwise.h"

#include <nanobind/stl/string_view.h>

using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;

/// The dtype of the results, which NumPy is asked for once. All the divisions
/// promote alike.
static SubfloorDType promote(const Division &division, const Operand &lhs,
                             const Operand &rhs) {
  static std::optional<SubfloorDType> table[Operand::kNumTypes]
                                           [Operand::kNumTypes];
  std::optional<SubfloorDType> &dtype =
      table[lhs.getTypeIndex()][rhs.getTypeIndex()];
  if (dtype)
    return *dtype;
  for (const Operand *operand : {&lhs, &rhs})
    if (!operand->isNumber() &&
        getInfo(operand->getDType()).kind == DTypeKind::Complex)
      nb::raise_type_error("%s does not take complex numbers", division.name);
  nb::object ufunc = nb::module_::import_("numpy").attr("floor_divide");
  return dtype.emplace(getDType(ufunc.attr("resolve_dtypes")(
      nb::make_tuple(lhs.getType(), rhs.getType(), nb::none()))[2]));
}

static void prepare(const Division &division, ElementwiseCall &call) {
  llvm::ArrayRef<Operand> operands = call.getOperands();
  SubfloorDType dtype = promote(division, operands[0], operands[1]);
  SubfloorDType dtypes[] = {dtype, dtype};
  call.prepare(dtypes, llvm::ArrayRef(dtypes, division.getNumResults()));
}

static nb::object finish(const Division &division, ElementwiseCall &call,
                         bool isZeroAllowed, ArrayKind kind,
                         const Queue *queue) {
  // A GPU kernel with no check is not waited for, and a graph can record it.
  isZeroAllowed |= queue && call.getOperands()[1].isNonZeroNumber();
  auto launch = [&](const SubfloorTensor *arguments, SubfloorTensor *results,
                    int64_t size) {
    DivisionForm form{&division,
                      arguments[0].dtype,
                      arguments[1].dtype,
                      results->dtype,
                      isSingleElement(arguments[1]),
                      isZeroAllowed && getInfo(results->dtype).isInteger(),
                      queue != nullptr};
    form.getKernel().run([&] { return form.getSource(); }, queue, arguments,
                         results, size);
  };
  return call.run(kind, queue, launch);
}

nb::object python::tryDivide(const Division &division, nb::handle a,
                             nb::handle b, nb::handle out, bool isZeroAllowed) {
  ElementwiseCall call({a.ptr(), b.ptr()}, out, division.getNumResults());
  Caller caller;
  if (!call.addArrays(caller))
    return {};
  prepare(division, call);
  // A ufunc casts the results, and broadcasts the operands to their buffers.
  if (caller.kind == ArrayKind::NumPy && !call.doBuffersFit())
    return {};
  return finish(division, call, isZeroAllowed, caller.kind, caller.getQueue());
}

static nb::object divide(std::string_view name, bool isZeroAllowed,
                         const nb::tuple &operands, const nb::tuple &outs,
                         ArrayKind kind, const Queue *queue) {
  const Division &division = getDivision(name);
  ElementwiseCall call({operands[0].ptr(), operands[1].ptr()}, outs,
                       division.getNumResults());
  prepare(division, call);
  return finish(division, call, isZeroAllowed, kind, queue);
}

void python::bindDivide(nb::module_ &module) {
  module.def("divide", divide, "name"_a, "zero_allowed"_a, "operands"_a,
             "outs"_a, "kind"_a, "queue"_a.none());
}
