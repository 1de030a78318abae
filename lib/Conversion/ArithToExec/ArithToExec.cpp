//===- ArithToExec.cpp - Upstream's divisions as ours ---------------------===//

#include "subfloor/Conversion/ArithToExec.h"

#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "subfloor/Conversion/Passes.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Exec/Expr.h"
#include "llvm/ADT/TypeSwitch.h"

namespace subfloor {
#define GEN_PASS_DEF_CONVERTARITHTOEXECPASS
#include "subfloor/Conversion/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

constexpr StringLiteral kZeroDetail = "an integer divisor is 0";

namespace {

/// What a division of `arith` or `index` computes.
struct Meaning {
  Rounding rounding;
  bool isUnsigned, isRemainder;
};

} // namespace

static std::optional<Meaning> getMeaning(Operation *op) {
  auto quotient = [](Rounding rounding, bool isUnsigned) {
    return [=](Operation *) { return Meaning{rounding, isUnsigned, false}; };
  };
  auto remainder = [](bool isUnsigned) {
    return
        [=](Operation *) { return Meaning{Rounding::Trunc, isUnsigned, true}; };
  };
  return TypeSwitch<Operation *, std::optional<Meaning>>(op)
      .Case<arith::DivSIOp, index::DivSOp>(quotient(Rounding::Trunc, false))
      .Case<arith::DivUIOp, index::DivUOp>(quotient(Rounding::Trunc, true))
      .Case<arith::FloorDivSIOp, index::FloorDivSOp>(
          quotient(Rounding::Floor, false))
      .Case<arith::CeilDivSIOp, index::CeilDivSOp>(
          quotient(Rounding::Ceil, false))
      .Case<arith::CeilDivUIOp, index::CeilDivUOp>(
          quotient(Rounding::Ceil, true))
      .Case<arith::RemSIOp, arith::RemFOp, index::RemSOp>(remainder(false))
      .Case<arith::RemUIOp, index::RemUOp>(remainder(true))
      .Default([](Operation *) { return std::nullopt; });
}

bool subfloor::canConvertToExec(Operation *op) {
  Type type = op->getResult(0).getType();
  std::optional<DType> dtype =
      inferDTypeAllowingIndex(getElementTypeOrSelf(type));
  return !isa<TensorType>(type) && dtype && getInfo(*dtype).isDivisible();
}

static Expr castIndex(Expr x, Type type, bool isUnsigned) {
  return isUnsigned ? x.cast<arith::IndexCastUIOp>(type)
                    : x.cast<arith::IndexCastOp>(type);
}

namespace {

/// Extends `index` values to 64 bits, which is right for a narrower `index`
/// too. Each is extended once, where it is defined, so that divisions of the
/// same values still have the same operands.
class IndexWidener {
public:
  Value widen(Value value, bool isUnsigned, Location loc) {
    if (!getElementTypeOrSelf(value).isIndex())
      return value;
    if (Value known = widened.lookup({value, isUnsigned}))
      return known;
    ImplicitLocOpBuilder builder(loc, loc.getContext());
    builder.setInsertionPointAfterValue(value);
    auto broadcast = value.getDefiningOp<vector::BroadcastOp>();
    Type i64 = builder.getI64Type();
    Value wide = broadcast
                     ? vector::BroadcastOp::create(
                           builder, broadcast.getResultVectorType().clone(i64),
                           widen(broadcast.getSource(), isUnsigned, loc))
                     : Value(castIndex({builder, value}, i64, isUnsigned));
    return widened[{value, isUnsigned}] = wide;
  }

private:
  DenseMap<std::pair<Value, unsigned>, Value> widened;
};

} // namespace

void subfloor::convertArithDivisions(Operation *root, bool checkDivisors,
                                     function_ref<bool(Operation *)> filter) {
  SmallVector<std::pair<Operation *, Meaning>> divisions;
  root->walk([&](Operation *op) {
    std::optional<Meaning> meaning = getMeaning(op);
    // The body of a named `linalg` op has no location for a remark.
    if (meaning && op != root && isa<UnknownLoc>(op->getLoc()))
      op->setLoc(op->getParentOp()->getLoc());
    // The ops of `index` are taken only for the sake of the check.
    if (meaning &&
        (checkDivisors || isa<arith::ArithDialect>(op->getDialect())) &&
        filter(op))
      divisions.emplace_back(op, *meaning);
  });

  IndexWidener widener;
  for (auto [op, meaning] : divisions) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    Value lhs =
        widener.widen(op->getOperand(0), meaning.isUnsigned, op->getLoc());
    Value rhs =
        widener.widen(op->getOperand(1), meaning.isUnsigned, op->getLoc());
    if (checkDivisors && rhs.getType().isInteger())
      rhs = exec::requireNonzero(builder, op->getLoc(), rhs, kZeroDetail);
    Expr result(builder,
                exec::DivModOp::create(builder, lhs, rhs, meaning.rounding,
                                       meaning.isUnsigned)
                    ->getResult(meaning.isRemainder));
    Type element = getElementTypeOrSelf(op->getResult(0));
    if (element.isIndex())
      result = castIndex(result, element, meaning.isUnsigned);
    op->getResult(0).replaceAllUsesWith(result);
  }
  // Only now, as the widener remembers values by their addresses.
  for (Operation *op : llvm::make_first_range(divisions))
    op->erase();
}

/// Checks an integer division of a width that no dtype has. It divides by 1 in
/// place of 0, so that it cannot trap before the check is made.
static void guardOtherDivision(Operation *op) {
  if (!getMeaning(op) || !getElementTypeOrSelf(op->getResult(0)).isInteger())
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value divisor = op->getOperand(1), result = op->getResult(0);
  op->setOperand(1, Expr(builder, divisor).apply<arith::MaxUIOp>(1));
  if (!divisor.getType().isInteger())
    return;
  builder.setInsertionPointAfter(op);
  auto check = exec::RequireOp::create(builder, result, divisor,
                                       ErrorKind::DivisionByZero, kZeroDetail);
  result.replaceAllUsesExcept(check, check);
}

namespace {

struct ConvertArithToExecPass
    : subfloor::impl::ConvertArithToExecPassBase<ConvertArithToExecPass> {
  using ConvertArithToExecPassBase::ConvertArithToExecPassBase;

  void runOnOperation() override {
    convertArithDivisions(getOperation(), checkDivisors, canConvertToExec);
    if (checkDivisors)
      getOperation()->walk(guardOtherDivision);
  }
};

} // namespace
