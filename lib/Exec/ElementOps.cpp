//===- ElementOps.cpp - The ops on scalars and vectors --------------------===//

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "subfloor/Dialect/DivisionRanges.h"
#include "subfloor/Exec/ExecOps.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::exec;

static bool isInteger(Value value) {
  return getElementTypeOrSelf(value).isInteger();
}

/// Upstream replaces a value whose range is one number by a constant. For a
/// value that keeps a check alive, that would drop the check.
static ConstantIntRanges hideConstant(const ConstantIntRanges &range) {
  return range.getConstantValue()
             ? ConstantIntRanges::maxRange(range.umin().getBitWidth())
             : range;
}

LogicalResult DivModOp::verify() {
  if (!isInteger(getLhs()) && (getIsUnsigned() || getZeroGivesZero()))
    return emitOpError("takes 'unsigned' and 'on_zero' only for integers");
  if (std::optional<ArrayRef<int64_t>> range = getDividendRange())
    if (!isInteger(getLhs()) || range->front() > range->back() ||
        (getIsUnsigned() && range->front() < 0))
      return emitOpError("has a range that holds no dividend");
  return success();
}

void DivModOp::inferResultRanges(ArrayRef<ConstantIntRanges> operands,
                                 SetIntRangeFn setResultRange) {
  if (!isInteger(getLhs()))
    return;
  // A zero divisor gives unspecified results. So there are bounds only if it
  // gives 0, is an error, or cannot occur.
  auto check = getRhs().getDefiningOp<RequireOp>();
  bool isChecked = check && check.getCondition() == check.getValue();
  const ConstantIntRanges &rhs = operands[1];
  bool excludesZero = !rhs.umin().isZero() || rhs.smin().isStrictlyPositive() ||
                      rhs.smax().isNegative();
  auto unbounded = ConstantIntRanges::maxRange(rhs.umin().getBitWidth());
  std::array ranges = {unbounded, unbounded};
  if (getZeroGivesZero() || isChecked || excludesZero)
    ranges =
        inferDivisionRanges(operands[0], rhs, !getIsUnsigned(), getRounding());
  for (auto [result, range] : llvm::zip_equal(getResults(), ranges))
    setResultRange(result, isChecked ? hideConstant(range) : range);
}

void PrepareDivisorOp::inferResultRanges(ArrayRef<ConstantIntRanges> operands,
                                         SetIntRangeFn setResultRange) {
  if (isInteger(getResult()))
    setResultRange(getResult(), operands.front());
}

void RequireOp::inferResultRanges(ArrayRef<ConstantIntRanges> operands,
                                  SetIntRangeFn setResultRange) {
  if (isInteger(getResult()))
    setResultRange(getResult(), hideConstant(operands.front()));
}

OpFoldResult RequireOp::fold(FoldAdaptor) {
  // A `vector.mask` must keep its op.
  return !isMasked() && matchPattern(getCondition(), m_NonZero()) ? getValue()
                                                                  : Value();
}

Type RequireOp::getExpectedMaskType() {
  // Upstream's vectoriser also masks a check that it left scalar.
  auto type = dyn_cast<VectorType>(getType());
  if (!type)
    return isMasked() ? getMaskingOp().getMask().getType() : Type();
  return type.clone(IntegerType::get(getContext(), 1));
}

Value exec::requireNonzero(OpBuilder &builder, Location loc, Value divisor,
                           StringRef detail) {
  return builder.createOrFold<RequireOp>(loc, divisor, divisor,
                                         ErrorKind::DivisionByZero, detail);
}
