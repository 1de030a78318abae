//===- IntegerRanges.cpp - Bounds on the elements of results --------------===//

#include "subfloor/Dialect/SubfloorOps.h"

using namespace mlir;
using namespace subfloor;

static bool hasIntegerElements(ArrayOpInterface op) {
  return op.getType().getElementType().isInteger();
}

/// Reports `range` for the result of `op`, or else no bounds at all.
static void reportRange(ArrayOpInterface op,
                        std::optional<ConstantIntRanges> range,
                        SetIntLatticeFn setResultRange) {
  // Upstream replaces an op whose range is one value by a constant, which
  // would lose its error, its place or its run-time shape (F4).
  auto creation = dyn_cast<CreationOpInterface>(op.getOperation());
  if (range && range->getConstantValue() &&
      (op.canFail() || !op.getType().hasStaticShape() ||
       (creation && creation.getPlace())))
    range.reset();
  Value result = op->getResult(0);
  setResultRange(result, range ? IntegerValueRange(*range)
                               : IntegerValueRange::getMaxRange(result));
}

static std::optional<ConstantIntRanges> getRange(ArrayOpInterface op,
                                                 std::optional<Scalar> value) {
  if (!value || !hasIntegerElements(op))
    return std::nullopt;
  auto element = llvm::expectedToOptional(
      value->toSplat(op.getType().clone(ArrayRef<int64_t>()), op.getDtype()));
  if (!element)
    return std::nullopt;
  return ConstantIntRanges::constant(element->getSplatValue<APInt>());
}

void FillConstantOp::inferResultRangesFromOptional(
    ArrayRef<IntegerValueRange> operands, SetIntLatticeFn setResultRange) {
  std::optional<ConstantIntRanges> range = getRange(*this, getConstantValue());
  if (getDynamicValue() && hasIntegerElements(*this) &&
      getDynamicValueDType() == getDtype()) {
    if (operands.front().isUninitialized())
      return;
    range = operands.front().getValue();
  }
  reportRange(*this, range, setResultRange);
}

void EmptyOp::inferResultRangesFromOptional(ArrayRef<IntegerValueRange>,
                                            SetIntLatticeFn setResultRange) {
  reportRange(*this, getUninit() ? std::nullopt : getRange(*this, Scalar(0)),
              setResultRange);
}

/// For divisors of one sign the quotient is monotonic in each operand, so its
/// extremes are at the corners.
static std::optional<ConstantIntRanges>
divideSigned(const ConstantIntRanges &lhs, const ConstantIntRanges &rhs) {
  if (!rhs.smin().isStrictlyPositive() && !rhs.smax().isNegative())
    return std::nullopt;
  SmallVector<APInt, 4> corners;
  for (const APInt &a : {lhs.smin(), lhs.smax()}) {
    for (const APInt &b : {rhs.smin(), rhs.smax()}) {
      bool wraps = false;
      corners.push_back(a.sfloordiv_ov(b, wraps));
      if (wraps)
        return std::nullopt;
    }
  }
  auto [min, max] =
      std::minmax_element(corners.begin(), corners.end(),
                          [](auto &a, auto &b) { return a.slt(b); });
  return ConstantIntRanges::fromSigned(*min, *max);
}

static ConstantIntRanges divideUnsigned(const ConstantIntRanges &lhs,
                                        const ConstantIntRanges &rhs) {
  if (rhs.umin().isZero())
    return ConstantIntRanges::fromUnsigned(rhs.umin(), lhs.umax());
  return ConstantIntRanges::fromUnsigned(lhs.umin().udiv(rhs.umax()),
                                         lhs.umax().udiv(rhs.umin()));
}

void FloorDivOp::inferResultRangesFromOptional(
    ArrayRef<IntegerValueRange> operands, SetIntLatticeFn setResultRange) {
  if (!hasIntegerElements(*this))
    return reportRange(*this, std::nullopt, setResultRange);
  if (operands[0].isUninitialized() || operands[1].isUninitialized())
    return;
  const ConstantIntRanges &lhs = operands[0].getValue();
  const ConstantIntRanges &rhs = operands[1].getValue();
  reportRange(*this,
              getInfo(getDtype()).kind == DTypeKind::Signed
                  ? divideSigned(lhs, rhs)
                  : divideUnsigned(lhs, rhs),
              setResultRange);
}

void ConstantOp::inferResultRanges(ArrayRef<ConstantIntRanges>,
                                   SetIntRangeFn setResultRange) {
  ConstantIntRanges range = IntegerValueRange::getMaxRange(*this).getValue();
  auto dense = dyn_cast<DenseIntElementsAttr>(getValue());
  if (dense && !dense.empty()) {
    range = ConstantIntRanges::constant(*dense.begin());
    if (!dense.isSplat())
      for (const APInt &element : dense)
        range = range.rangeUnion(ConstantIntRanges::constant(element));
  }
  setResultRange(getResult(), range);
}
