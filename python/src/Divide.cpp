//===- Divide.cpp - floor_divide ------------------------------------------===//
//
// Operands are brought to a few forms of dynamic shape, so that a handful of
// kernels for each dtype serves every call.
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "Compile.h"
#include "View.h"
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
  int32_t rank;
  bool isScalarDivisor, isZeroAllowed, isCuda;

  uint64_t pack() const {
    uint64_t key = 0;
    for (int field : std::initializer_list<int>{
             lhs, rhs, result, rank, isScalarDivisor, isZeroAllowed, isCuda})
      key = key << 8 | field;
    return key;
  }
};

/// The dividend, the divisor and the quotient.
using Tensors = SubfloorTensor[3];
} // namespace

//===----------------------------------------------------------------------===//
// Source text
//===----------------------------------------------------------------------===//

static std::string spellTensorType(int32_t rank, SubfloorDType dtype) {
  std::string text = "tensor<";
  while (rank--)
    text += "?x";
  return text + spellElementType(dtype) + ">";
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

/// Promotions are part of the program, where they fuse with the division.
static std::string getSource(const Form &form) {
  std::string body;
  auto promote = [&](std::string value, int32_t rank, SubfloorDType dtype) {
    if (dtype == form.result)
      return value;
    body += formatv("  {0}_wide = arith.{1} {0} : {2} to {3}\n", value,
                    getPromotionOp(dtype, form.result),
                    spellTensorType(rank, dtype),
                    spellTensorType(rank, form.result));
    return value + "_wide";
  };
  int32_t rhsRank = form.isScalarDivisor ? 0 : form.rank;
  std::string lhs = promote("%a", form.rank, form.lhs);
  std::string rhs = promote("%b", rhsRank, form.rhs);
  return formatv(
      "func.func @floor_divide(%a: {0}, %b: {1}) -> {2} {{\n{3}"
      "  %q = subfloor.floordiv {4}, {5} dtype({6}) {7}"
      " : {2}, {8} -> {2}\n"
      "  return %q : {2}\n}\n",
      spellTensorType(form.rank, form.lhs), spellTensorType(rhsRank, form.rhs),
      spellTensorType(form.rank, form.result), body, lhs, rhs,
      getInfo(form.result).name, form.isZeroAllowed ? "on_zero(zero)" : "",
      spellTensorType(rhsRank, form.result));
}

//===----------------------------------------------------------------------===//
// Layout
//===----------------------------------------------------------------------===//

/// Sets the shape of `result` by D2.
static void broadcastShapes(const SubfloorTensor &lhs,
                            const SubfloorTensor &rhs, SubfloorTensor &result) {
  result.rank = std::max(lhs.rank, rhs.rank);
  for (int i = 1; i <= result.rank; ++i) {
    int64_t left = i <= lhs.rank ? lhs.shape[lhs.rank - i] : 1;
    int64_t right = i <= rhs.rank ? rhs.shape[rhs.rank - i] : 1;
    if (left != right && left != 1 && right != 1)
      throwError(SUBFLOOR_SHAPE_MISMATCH,
                 "the shapes " + formatShape(lhs.shape, lhs.rank) + " and " +
                     formatShape(rhs.shape, rhs.rank) + " do not broadcast");
    result.shape[result.rank - i] = left == 1 ? right : left;
  }
}

/// The step of `tensor` along `dim` of a result of `rank`; 0 if it stays put.
static int64_t getStep(const SubfloorTensor &tensor, int dim, int rank) {
  dim -= rank - tensor.rank;
  return dim < 0 || tensor.shape[dim] == 1 ? 0 : tensor.strides[dim];
}

/// Sorts dimensions from the outermost in memory to the innermost, as far as
/// the tensors agree on that. Like NumPy, it leaves conflicts row-major.
static void sortByStride(llvm::MutableArrayRef<int> order,
                         llvm::ArrayRef<const SubfloorTensor *> tensors) {
  int rank = static_cast<int>(order.size());
  auto isOutside = [&](int dim, int other) {
    std::optional<bool> verdict;
    for (const SubfloorTensor *tensor : tensors) {
      int64_t step = std::abs(getStep(*tensor, dim, rank));
      int64_t otherStep = std::abs(getStep(*tensor, other, rank));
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

/// Gives `merged` the same elements as `tensors`, in `order` and with as few
/// dimensions as possible, rounded up to a rank that has a kernel.
static void mergeDimensions(llvm::ArrayRef<const SubfloorTensor *> tensors,
                            llvm::ArrayRef<int> order, Tensors &merged) {
  const SubfloorTensor &result = *tensors.back();
  // Both run from the innermost dimension.
  int64_t extents[SUBFLOOR_MAX_RANK], steps[SUBFLOOR_MAX_RANK][3];
  int count = 0;
  for (int dim : llvm::reverse(order)) {
    if (result.shape[dim] == 1)
      continue;
    bool continues = count > 0;
    for (int t = 0; t < 3; ++t) {
      steps[count][t] = getStep(*tensors[t], dim, result.rank);
      continues = continues &&
                  steps[count][t] == steps[count - 1][t] * extents[count - 1];
    }
    if (continues)
      extents[count - 1] *= result.shape[dim];
    else
      extents[count++] = result.shape[dim];
  }

  int rank = static_cast<int>(llvm::bit_ceil<unsigned>(count));
  for (int t = 0; t < 3; ++t) {
    SubfloorTensor &tensor = merged[t];
    tensor.data = tensors[t]->data;
    tensor.dtype = tensors[t]->dtype;
    tensor.place = tensors[t]->place;
    tensor.rank = rank;
    for (int i = 0; i < rank; ++i) {
      // Where both operands stay put, the dividend carries the extent.
      bool isBroadcast =
          i >= count || (steps[i][t] == 0 && (t == 1 || steps[i][1] != 0));
      tensor.shape[rank - 1 - i] = isBroadcast ? 1 : extents[i];
      tensor.strides[rank - 1 - i] = isBroadcast ? 0 : steps[i][t];
    }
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
  const SubfloorTensor &lhs = dividend.getTensor(dtype);
  const SubfloorTensor &rhs = divisor.getTensor(dtype);
  SubfloorTensor result;
  result.dtype = dtype;
  result.place = queue ? SUBFLOOR_GPU : SUBFLOOR_CPU;
  broadcastShapes(lhs, rhs, result);

  int dims[SUBFLOOR_MAX_RANK];
  llvm::MutableArrayRef<int> order(dims, result.rank);
  std::iota(order.begin(), order.end(), 0);
  nb::object quotient = nb::borrow(out);
  if (!buffer) {
    sortByStride(order, {&lhs, &rhs});
    quotient = allocate(result, order, kind, queue);
  } else {
    checkOut(buffer->getTensor(), result);
    result = buffer->getTensor();
    sortByStride(order, {&result});
  }
  if (llvm::is_contained(getShape(result), 0))
    return quotient;

  // A GPU kernel with no check is not waited for, and a graph can record it.
  isZeroAllowed |= queue && divisor.isNonZeroNumber();
  Tensors merged;
  mergeDimensions({&lhs, &rhs, &result}, order, merged);
  Form form{lhs.dtype,
            rhs.dtype,
            dtype,
            merged[0].rank,
            llvm::all_of(getShape(merged[1]), [](int64_t n) { return n == 1; }),
            isZeroAllowed && getInfo(dtype).isInteger(),
            queue != nullptr};
  if (form.isScalarDivisor)
    merged[1].rank = 0;
  static auto &kernels = *new std::map<uint64_t, Kernel>;
  kernels[form.pack()].run([&] { return getSource(form); }, queue, merged,
                           merged[2], llvm::product_of(getShape(result)));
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
