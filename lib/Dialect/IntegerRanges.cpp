//===- IntegerRanges.cpp - Bounds on the elements of results --------------===//

#include "subfloor/Dialect/DivisionRanges.h"
#include "subfloor/Dialect/ResultDTypes.h"

using namespace mlir;
using namespace subfloor;

static bool hasIntegerElements(ArrayOpInterface op) {
  return op.getType().getElementType().isInteger();
}

/// Reports `range` for a result of `op`, or else no bounds at all.
static void reportRange(ArrayOpInterface op,
                        std::optional<ConstantIntRanges> range,
                        SetIntLatticeFn setResultRange, unsigned index = 0) {
  // Upstream replaces an op whose range is one value by a constant, which
  // would lose its error, its place, its sign or its run-time shape (F4).
  auto creation = dyn_cast<CreationOpInterface>(op.getOperation());
  if (range && range->getConstantValue() &&
      (op.canFail() || hasUnrecordedSign(op) ||
       !op.getType().hasStaticShape() || (creation && creation.getPlace())))
    range.reset();
  Value result = op->getResult(index);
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

static void reportDivisionRanges(DivisionOpInterface op,
                                 ArrayRef<IntegerValueRange> operands,
                                 SetIntLatticeFn setResultRange) {
  std::optional<std::array<ConstantIntRanges, 2>> ranges;
  if (hasIntegerElements(op)) {
    if (operands[0].isUninitialized() || operands[1].isUninitialized())
      return;
    ranges = inferDivisionRanges(operands[0].getValue(), operands[1].getValue(),
                                 !isUnsigned(op.getDtype()), op.getRounding());
  }
  for (unsigned i = 0; i < op->getNumResults(); ++i)
    reportRange(op, ranges ? std::optional((*ranges)[i]) : std::nullopt,
                setResultRange, i);
}

void FloorDivOp::inferResultRangesFromOptional(
    ArrayRef<IntegerValueRange> operands, SetIntLatticeFn setResultRange) {
  reportDivisionRanges(*this, operands, setResultRange);
}

void DivModOp::inferResultRangesFromOptional(
    ArrayRef<IntegerValueRange> operands, SetIntLatticeFn setResultRange) {
  reportDivisionRanges(*this, operands, setResultRange);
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
