//===- RaiseDivisions.cpp - Divisions that are spelled out ----------------===//
//
// JAX and other front ends have only a truncating division, with guards around
// it, and write a floored one as a dozen more ops. Finding the division again
// saves those, and gives it tighter ranges.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Exec/Expr.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_RAISEDIVISIONSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;
using exec::DivModOp;
using Predicate = arith::CmpIPredicate;

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

namespace {
/// Upstream's matchers know neither predicates nor commutativity.
using Matcher = std::function<bool(Value)>;
} // namespace

static Value lookThroughChecks(Value value) {
  while (auto check = value.getDefiningOp<exec::RequireOp>())
    value = check.getValue();
  return value;
}

static std::optional<APInt> getConstant(Value value) {
  APInt constant;
  return matchPattern(value, m_ConstantInt(&constant)) ? std::optional(constant)
                                                       : std::nullopt;
}

static Matcher is(int64_t expected) {
  return [=](Value value) {
    std::optional<APInt> constant = getConstant(value);
    return constant && constant->trySExtValue() == expected;
  };
}

static Matcher is(Value expected) {
  if (std::optional<APInt> constant = getConstant(expected))
    return is(constant->getSExtValue());
  return [=](Value value) {
    return lookThroughChecks(value) == lookThroughChecks(expected);
  };
}

template <typename OpT>
static Matcher isOp(SmallVector<Matcher, 3> operands) {
  return [=](Value value) {
    auto op = value.getDefiningOp<OpT>();
    auto matches = [&](ValueRange values) {
      return llvm::all_of_zip(
          operands, values,
          [](const Matcher &match, Value operand) { return match(operand); });
    };
    return op && (matches(op->getOperands()) ||
                  (op->template hasTrait<OpTrait::IsCommutative>() &&
                   matches({op->getOperand(1), op->getOperand(0)})));
  };
}

static Matcher compares(Predicate predicate, const Matcher &lhs,
                        const Matcher &rhs) {
  return [=](Value value) {
    return isOp<arith::CmpIOp>({lhs, rhs})(value) &&
           value.getDefiningOp<arith::CmpIOp>().getPredicate() == predicate;
  };
}

static Matcher either(const Matcher &first, const Matcher &second) {
  return [=](Value value) { return first(value) || second(value); };
}

static Matcher isZeroTest(Value x) {
  return compares(Predicate::eq, is(x), is(0));
}

/// Matches the test for `MIN / -1`.
static Matcher isOverflowTest(Value a, Value b) {
  return isOp<arith::AndIOp>(
      {compares(Predicate::eq, is(a),
                is(llvm::minIntN(a.getType().getIntOrFloatBitWidth()))),
       compares(Predicate::eq, is(b), is(-1))});
}

/// Matches -1, 0 or 1, by the sign of `x`.
static Matcher isSignOf(Value x) {
  if (std::optional<APInt> constant = getConstant(x))
    return is(constant->isNegative() ? -1 : constant->isStrictlyPositive());
  Matcher mask = isOp<arith::ShRSIOp>(
      {is(x), is(x.getType().getIntOrFloatBitWidth() - 1)});
  return isOp<arith::SelectOp>(
      {isZeroTest(x), is(0), isOp<arith::OrIOp>({mask, is(1)})});
}

/// `x` if `divisor` is `x` with 1 in place of 0, and otherwise null.
static Value getUnguarded(Value divisor) {
  auto select = divisor.getDefiningOp<arith::SelectOp>();
  return select && is(1)(select.getTrueValue()) &&
                 isZeroTest(select.getFalseValue())(select.getCondition())
             ? select.getFalseValue()
             : Value();
}

/// The results of the users of `value` that `match` accepts.
static SmallVector<Value> findUsers(Value value, const Matcher &match) {
  SetVector<Value> found;
  for (Operation *user : value.getUsers())
    if (user->getNumResults() == 1 && match(user->getResult(0)))
      found.insert(user->getResult(0));
  return found.takeVector();
}

static void replaceUsers(Value value, const Matcher &match, Value replacement) {
  for (Value user : findUsers(value, match))
    user.replaceAllUsesWith(replacement);
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

/// StableHLO divides by 1 where `arith` would be undefined, and then selects
/// its own results. `MIN / -1` needs no such guard here, and with one the
/// divisor could not be prepared, as it would change with the dividend.
static void removeOverflowGuard(DivModOp op) {
  // The divisor's own check goes with the guard, but no other may.
  auto check = op.getRhs().getDefiningOp<exec::RequireOp>();
  Value checked = check && check.getCondition() == check.getValue()
                      ? check.getValue()
                      : op.getRhs();
  auto guard = checked.getDefiningOp<arith::SelectOp>();
  if (!guard || op.getIsUnsigned())
    return;
  Value a = op.getLhs(), b = guard.getFalseValue();
  Matcher overflows = isOverflowTest(a, b);
  if (!is(1)(guard.getTrueValue()) ||
      !isOp<arith::OrIOp>({isZeroTest(b), overflows})(guard.getCondition()))
    return;
  // Dividing MIN by 1 and by -1 gives the same results.
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Expr divisor(builder, b);
  op.getRhsMutable().set(getUnguarded(b)
                             ? divisor
                             : (divisor == 0).select(divisor.like(1), divisor));
  int64_t least = llvm::minIntN(divisor.getWidth());
  for (auto [result, value] :
       {std::pair(op.getQuotient(), least), {op.getRemainder(), 0}})
    replaceUsers(result,
                 isOp<arith::SelectOp>({overflows, is(value), is(result)}),
                 result);
}

/// Drops what guards against a zero divisor where there can be none.
static void removeZeroGuards(DivModOp op) {
  auto check = op.getRhs().getDefiningOp<exec::RequireOp>();
  if (check && getUnguarded(check.getCondition()))
    op.getRhsMutable().set(check.getValue());
  if (!getUnguarded(op.getRhs()))
    return;
  Matcher any = [](Value) { return true; };
  for (Value result : op.getResults())
    replaceUsers(
        result,
        isOp<arith::SelectOp>({isZeroTest(op.getRhs()), any, is(result)}),
        result);
}

/// Emits the floored division of the operands of `op`, just after it.
static DivModOp createFloored(DivModOp op) {
  OpBuilder builder(op->getNextNode());
  auto floored = cast<DivModOp>(builder.clone(*op));
  floored.setRounding(Rounding::Floor);
  return floored;
}

/// Matches the remainder of any signed division with the operands of `op`. Its
/// rounding does not change whether it is zero.
static Matcher isRemainderLike(DivModOp op) {
  return [=](Value value) mutable {
    auto other = value.getDefiningOp<DivModOp>();
    Value guarded = getUnguarded(op.getRhs());
    return other && value == other.getRemainder() && !other.getIsUnsigned() &&
           other.getLhs() == op.getLhs() &&
           (is(op.getRhs())(other.getRhs()) ||
            (guarded && guarded == getUnguarded(other.getRhs())));
  };
}

/// Finds `q - 1 if sign(a) != sign(b) and r != 0 else q`.
static void raiseQuotient(DivModOp op) {
  Value a = op.getLhs(), b = op.getRhs(), quotient = op.getQuotient();
  Matcher remainder = isRemainderLike(op);
  Value unguarded = getUnguarded(b);
  SmallVector<Value> candidates = {quotient};
  if (unguarded) {
    // For a zero divisor StableHLO gives -1 and `a`.
    b = unguarded;
    candidates = findUsers(
        quotient, isOp<arith::SelectOp>({isZeroTest(b), is(-1), is(quotient)}));
    remainder = isOp<arith::SelectOp>({isZeroTest(b), is(a), remainder});
  } else if (!getConstant(b) || is(0)(b)) {
    return;
  }
  Matcher stepsDown =
      isOp<arith::AndIOp>({compares(Predicate::ne, isSignOf(a), isSignOf(b)),
                           compares(Predicate::ne, remainder, is(0))});
  for (Value q : candidates) {
    Matcher lower = either(isOp<arith::SubIOp>({is(q), is(1)}),
                           isOp<arith::AddIOp>({is(q), is(-1)}));
    for (Value select :
         findUsers(q, isOp<arith::SelectOp>({stepsDown, lower, is(q)}))) {
      ImplicitLocOpBuilder builder(op.getLoc(), select.getDefiningOp());
      Expr dividend(builder, a),
          floored(builder, createFloored(op).getQuotient());
      if (unguarded)
        floored =
            (Expr(builder, b) == 0)
                .select((dividend == 0).select(dividend.like(-1), -2), floored);
      select.replaceAllUsesWith(floored);
    }
  }
}

/// Finds `r + b if (r < 0) != (b < 0) and r != 0 else r`.
static void raiseRemainder(DivModOp op) {
  Value b = op.getRhs(), r = op.getRemainder();
  Matcher differs = compares(Predicate::slt, is(r), is(0));
  if (std::optional<APInt> constant = getConstant(b);
      !constant || constant->isNegative())
    differs = compares(Predicate::ne, differs,
                       compares(Predicate::slt, is(b), is(0)));
  Matcher floors = isOp<arith::SelectOp>(
      {isOp<arith::AndIOp>({differs, compares(Predicate::ne, is(r), is(0))}),
       isOp<arith::AddIOp>({is(r), is(b)}), is(r)});
  for (Value select : findUsers(r, floors))
    select.replaceAllUsesWith(createFloored(op).getRemainder());
}

/// Rewrites `a - a // b * b` as the remainder, whose range is known.
static void useRemainder(DivModOp op) {
  // With `on_zero(zero)` the remainder by 0 is 0, but `a - q * b` is `a`.
  if (op.getZeroGivesZero())
    return;
  Value quotient = op.getQuotient();
  for (Value product : findUsers(
           quotient, isOp<arith::MulIOp>({is(quotient), is(op.getRhs())})))
    replaceUsers(product, isOp<arith::SubIOp>({is(op.getLhs()), is(product)}),
                 op.getRemainder());
}

namespace {

struct RaiseDivisionsPass
    : subfloor::impl::RaiseDivisionsPassBase<RaiseDivisionsPass> {
  void runOnOperation() override {
    SetVector<Block *> blocks;
    auto forEachDivision = [&](function_ref<void(DivModOp)> rewrite) {
      getOperation()->walk([&](DivModOp op) {
        if (op.getLhs().getType().isInteger()) {
          rewrite(op);
          blocks.insert(op->getBlock());
        }
      });
    };
    forEachDivision([](DivModOp op) {
      removeOverflowGuard(op);
      removeZeroGuards(op);
    });
    forEachDivision([](DivModOp op) {
      if (op.getRounding() == Rounding::Trunc && !op.getIsUnsigned()) {
        raiseQuotient(op);
        raiseRemainder(op);
      }
    });
    forEachDivision(useRemainder);
    for (Block *block : blocks)
      for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*block)))
        if (!op.getNumRegions() && isOpTriviallyDead(&op))
          op.erase();
  }
};

} // namespace
