//===- Divide.cpp - floor_divide ------------------------------------------===//
//
// Each combination of dtypes has one kernel, which the runtime applies to
// arrays of any rank and layout.
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "Compile.h"
#include "View.h"
#include "subfloor/Runtime/Broadcast.h"
#include "subfloor/Support/FloatEnvironment.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <numpy/arrayscalars.h>

#include <map>
#include <numeric>

using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;
using llvm::formatv;

namespace {
/// All that a kernel is specialised on.
struct Form {
  SubfloorDType lhs, rhs, result;
  bool isScalarDivisor, isZeroAllowed, isCuda;

  uint64_t pack() const {
    uint64_t key = 0;
    for (int field : std::initializer_list<int>{
             lhs, rhs, result, isScalarDivisor, isZeroAllowed, isCuda})
      key = key << 8 | field;
    return key;
  }
};
} // namespace

//===----------------------------------------------------------------------===//
// Source text
//===----------------------------------------------------------------------===//

/// The `arith` op for a promotion of NumPy's, which never narrows.
static const char *getPromotionOp(SubfloorDType from, SubfloorDType to) {
  DTypeKind kind = getInfo(from).kind;
  if (kind == DTypeKind::Float)
    return "extf";
  if (getInfo(to).kind == DTypeKind::Float)
    return kind == DTypeKind::Signed ? "sitofp" : "uitofp";
  return kind == DTypeKind::Signed ? "extsi" : "extui";
}

static std::string spellPort(SubfloorDType dtype, const Form &form) {
  return formatv("#subfloor_exec.port<tensor<*x{0}>, {1}, {2}>",
                 getInfo(dtype).spelling, getInfo(dtype).name,
                 form.isCuda ? "gpu" : "cpu");
}

/// The promotions are part of the kernel. The caller never sees this text, so
/// its errors have no location.
static std::string getSource(const Form &form) {
  const DTypeInfo &result = getInfo(form.result);
  std::string body;
  auto promote = [&](std::string value, SubfloorDType dtype) {
    if (dtype == form.result)
      return value;
    body += formatv("{0}_wide = arith.{1} {0} : {2} to {3}\n", value,
                    getPromotionOp(dtype, form.result), getInfo(dtype).spelling,
                    result.spelling);
    return value + "_wide";
  };
  std::string lhs = promote("%a", form.lhs), rhs = promote("%b", form.rhs);
  if (result.isInteger() && !form.isZeroAllowed) {
    body += formatv("%d = subfloor_exec.require {0}, {0}, division_by_zero, "
                    "\"an integer divisor is 0; pass on_zero='zero' to get 0 "
                    "instead\" : {1}, {1}\n",
                    rhs, result.spelling);
    rhs = "%d";
  }
  body +=
      formatv("%q, %r = subfloor_exec.divmod floor {0} {1}, {2} {3} : {4}\n",
              result.kind == DTypeKind::Unsigned ? "unsigned" : "", lhs, rhs,
              form.isZeroAllowed ? "on_zero(zero)" : "", result.spelling);
  std::string kernel =
      formatv("subfloor_exec.kernel @kernel : ({0}, {1}) -> {2} reads "
              "[broadcast, {3}] {4} {{\n"
              "^body(%a: {0}, %b: {1}):\n{5}subfloor_exec.yield %q : {2}\n}\n",
              getInfo(form.lhs).spelling, getInfo(form.rhs).spelling,
              result.spelling, form.isScalarDivisor ? "scalar" : "divisor",
              form.isCuda ? "on_device" : "", body);
  return formatv("{0}subfloor_exec.entry @divide \"divide\" = @kernel {1} "
                 "arguments [{2}, {3}] results [{4}] loc(unknown)\n",
                 kernel, form.isCuda ? "uses_device" : "",
                 spellPort(form.lhs, form), spellPort(form.rhs, form),
                 spellPort(form.result, form));
}

//===----------------------------------------------------------------------===//
// Layout
//===----------------------------------------------------------------------===//

/// Sorts dimensions from the outermost in memory to the innermost, as far as
/// the tensors agree on that. Like NumPy, it leaves conflicts row-major.
static void sortByStride(llvm::MutableArrayRef<int> order,
                         llvm::ArrayRef<SubfloorTensor> tensors) {
  int rank = static_cast<int>(order.size());
  auto isOutside = [&](int dim, int other) {
    std::optional<bool> verdict;
    for (const SubfloorTensor &tensor : tensors) {
      int64_t step = std::abs(runtime::getBroadcastStride(tensor, dim, rank));
      int64_t otherStep =
          std::abs(runtime::getBroadcastStride(tensor, other, rank));
      if (step && otherStep)
        verdict = verdict.value_or(true) && step > otherStep;
    }
    return verdict;
  };
  // The relation is partial, which rules out the library's sorts.
  for (int i = 1; i < rank; ++i) {
    int target = i;
    for (int j = i - 1; j >= 0; --j) {
      std::optional<bool> outside = isOutside(order[i], order[j]);
      if (outside == false)
        break;
      target = outside ? j : target;
    }
    std::rotate(order.begin() + target, order.begin() + i,
                order.begin() + i + 1);
  }
}

//===----------------------------------------------------------------------===//
// Promotion
//===----------------------------------------------------------------------===//

static bool isPythonNumber(nb::handle value) {
  return PyLong_CheckExact(value.ptr()) || PyFloat_CheckExact(value.ptr());
}

namespace {
/// An array, or a Python number, which has no dtype until it is promoted.
class Operand {
public:
  explicit Operand(nb::handle value) : value(value) {
    if (!PyArray_CheckExact(value.ptr()) &&
        PyArray_IsScalar(value.ptr(), Generic))
      this->value = array = check(PyArray_FromScalar(value.ptr(), nullptr));
    if (!isPythonNumber(value))
      view.emplace(this->value, Access::Read);
  }

  bool addTo(Caller &caller) const { return !view || caller.add(*view); }

  /// The dtype of the quotient, which NumPy is asked for once.
  static SubfloorDType promote(const Operand &lhs, const Operand &rhs) {
    static std::optional<SubfloorDType> table[kNumDTypes + 2][kNumDTypes + 2];
    std::optional<SubfloorDType> &dtype = table[lhs.getIndex()][rhs.getIndex()];
    if (!dtype) {
      nb::object ufunc = nb::module_::import_("numpy").attr("floor_divide");
      dtype = getDType(ufunc.attr("resolve_dtypes")(
          nb::make_tuple(lhs.getType(), rhs.getType(), nb::none()))[2]);
    }
    return *dtype;
  }

  const SubfloorTensor &getTensor(SubfloorDType promoted) {
    if (view)
      return view->getTensor();
    DefaultFloatEnvironment environment;
    if (PyArray_Pack(getDescr(promoted), &bits, value.ptr()) < 0)
      throw nb::python_error();
    return number = subfloorTensor(&bits, promoted, 0, nullptr);
  }

  /// Whether this is a number of Python's or NumPy's other than zero.
  bool isNonZeroNumber() const {
    return (!view ||
            (view->kind == ArrayKind::NumPy && view->getTensor().rank == 0)) &&
           PyObject_IsTrue(value.ptr()) == 1;
  }

private:
  unsigned getIndex() const {
    return view ? view->getTensor().dtype
                : kNumDTypes + PyFloat_Check(value.ptr());
  }
  nb::handle getType() const {
    return view ? getNumPyDType(view->getTensor().dtype) : value.type();
  }

  nb::handle value;
  nb::object array;
  std::optional<View> view;
  uint64_t bits = 0;
  SubfloorTensor number;
};
} // namespace

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

/// Copies only the dimensions in use, as a short call would feel the rest.
static void assign(SubfloorTensor &target, const SubfloorTensor &source) {
  std::memcpy(&target, &source, offsetof(SubfloorTensor, shape));
  for (int dim = 0; dim < source.rank; ++dim) {
    target.shape[dim] = source.shape[dim];
    target.strides[dim] = source.strides[dim];
  }
}

static void checkOut(const SubfloorTensor &out, const SubfloorTensor &result) {
  if (out.dtype != result.dtype)
    nb::raise_type_error("out is %s, but the result is %s",
                         getInfo(out.dtype).name, getInfo(result.dtype).name);
  if (getShape(out) != getShape(result))
    throwError(SUBFLOOR_SHAPE_MISMATCH,
               "out has the shape " + formatShape(out.shape, out.rank) +
                   ", but the result has " +
                   formatShape(result.shape, result.rank));
}

namespace {
/// The arrays of one call.
struct Call {
  Call(nb::handle a, nb::handle b, nb::handle out)
      : dividend(a), divisor(b), out(out) {
    if (!out.is_none())
      buffer.emplace(out, Access::Write);
  }

  nb::object run(bool isZeroAllowed, ArrayKind kind, const Queue *queue);

  Operand dividend, divisor;
  nb::handle out;
  std::optional<View> buffer;
};
} // namespace

nb::object Call::run(bool isZeroAllowed, ArrayKind kind, const Queue *queue) {
  SubfloorDType dtype = Operand::promote(dividend, divisor);
  SubfloorTensor operands[2], result;
  auto &[lhs, rhs] = operands;
  assign(lhs, dividend.getTensor(dtype));
  assign(rhs, divisor.getTensor(dtype));
  result.dtype = dtype;
  result.place = queue ? SUBFLOOR_GPU : SUBFLOOR_CPU;
  if (!runtime::broadcastShapes(operands, std::size(operands), result))
    throwError(SUBFLOOR_SHAPE_MISMATCH,
               runtime::describeMismatch(operands, std::size(operands)));

  nb::object quotient = nb::borrow(out);
  if (buffer) {
    checkOut(buffer->getTensor(), result);
    assign(result, buffer->getTensor());
  } else {
    int dims[SUBFLOOR_MAX_RANK];
    llvm::MutableArrayRef<int> order(dims, result.rank);
    std::iota(order.begin(), order.end(), 0);
    sortByStride(order, operands);
    quotient = allocate(result, order, kind, queue);
  }
  if (llvm::is_contained(getShape(result), 0))
    return quotient;

  // A GPU kernel with no check is not waited for, and a graph can record it.
  isZeroAllowed |= queue && divisor.isNonZeroNumber();
  Form form{lhs.dtype,
            rhs.dtype,
            dtype,
            llvm::all_of(getShape(rhs), [](int64_t n) { return n == 1; }),
            isZeroAllowed && getInfo(dtype).isInteger(),
            queue != nullptr};
  static auto &kernels = *new std::map<uint64_t, Kernel>;
  kernels[form.pack()].run([&] { return getSource(form); }, queue, operands,
                           result, llvm::product_of(getShape(result)));
  if (buffer)
    buffer->commit();
  else if (kind == ArrayKind::NumPy && result.rank == 0)
    return check(PyArray_Return(asNumPy(quotient.release())));
  return quotient;
}

/// Serves the calls that need no help from Python, and returns None for others.
static nb::object tryDivide(nb::handle a, nb::handle b, nb::handle out,
                            bool isZeroAllowed) {
  Call call(a, b, out);
  Caller caller;
  if (call.dividend.addTo(caller) && call.divisor.addTo(caller) &&
      (!call.buffer || caller.add(*call.buffer)))
    return call.run(isZeroAllowed, caller.kind, caller.getQueue());
  return nb::none();
}

void python::bindDivide(nb::module_ &module) {

  module.def("try_divide", tryDivide, "a"_a.none(), "b"_a.none(),
             "out"_a = nb::none(), "zero_allowed"_a = false);
  module.def(
      "divide",
      [](nb::handle a, nb::handle b, nb::handle out, bool isZeroAllowed,
         ArrayKind kind, const Queue *queue) {
        return Call(a, b, out).run(isZeroAllowed, kind, queue);
      },
      "a"_a, "b"_a, "out"_a.none(), "zero_allowed"_a, "kind"_a,
      "queue"_a.none());
}
