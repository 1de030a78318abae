//===- NarrowKernels.cpp - Arithmetic in fewer bits -----------------------===//
//
// Upstream's narrowing treats every elementwise op alike, and so gets those
// wrong that read a sign. This uses upstream's ranges, with rules for each op.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Exec/Expr.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_NARROWKERNELSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;
using exec::DivModOp;

namespace {

/// How an op reads the upper bits of its operands.
enum class Reading {
  /// The low bits of the result depend on the low bits of the operands alone.
  Wrapping,
  Signed,
  Unsigned,
  /// The operands need only be extended alike.
  Either,
};

class Narrower {
public:
  explicit Narrower(exec::KernelOp kernel);

  void visit(Operation *op);

private:
  ConstantIntRanges getRange(Value value) const;
  void inferRanges(Operation *op);
  bool fits(Value value, unsigned width, bool isSigned) const;
  bool canNarrow(Operation *op, Reading reading, unsigned width) const;
  void narrow(Operation *op, unsigned width);
  void describeDivision(DivModOp op) const;

  DenseMap<Value, ConstantIntRanges> ranges;
  /// 16 only if some array has elements that short, as such lanes would
  /// otherwise not fill a register.
  unsigned leastWidth = 32;
};

} // namespace

static std::optional<Reading> getReading(Operation *op) {
  if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp,
          arith::OrIOp, arith::XOrIOp, arith::ShLIOp, arith::SelectOp>(op))
    return Reading::Wrapping;
  if (isa<arith::MinSIOp, arith::MaxSIOp, arith::ShRSIOp>(op))
    return Reading::Signed;
  if (isa<arith::MinUIOp, arith::MaxUIOp, arith::ShRUIOp>(op))
    return Reading::Unsigned;
  if (auto division = dyn_cast<DivModOp>(op))
    return division.getIsUnsigned() ? Reading::Unsigned : Reading::Signed;
  auto comparison = dyn_cast<arith::CmpIOp>(op);
  if (!comparison)
    return std::nullopt;
  using Predicate = arith::CmpIPredicate;
  return llvm::is_contained(
             {Predicate::slt, Predicate::sle, Predicate::sgt, Predicate::sge},
             comparison.getPredicate())
             ? Reading::Signed
             : Reading::Either;
}

/// Truncates `value`, or takes what it was extended from.
static Value truncate(ImplicitLocOpBuilder &builder, Value value,
                      unsigned width) {
  Operation *source = value.getDefiningOp();
  if (!isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(source))
    return Expr(builder, value).resize(width);
  return Expr(builder, source->getOperand(0))
      .resize(width, isa<arith::ExtSIOp>(source));
}

/// The divisor of `op`, if that is a constant above 1 and only the remainder is
/// used.
static std::optional<int64_t> getModulus(DivModOp op) {
  APInt divisor;
  if (!op.getQuotient().use_empty() ||
      !matchPattern(op.getRhs(), m_ConstantInt(&divisor)) || divisor.sle(1))
    return std::nullopt;
  return divisor.getSExtValue();
}

/// Rewrites `t % 60` as `t % 3600 % 60` if the block has `t % 3600` anyway, as
/// the second division can then be narrow. That holds for every rounding.
static void shareRemainder(DivModOp op) {
  std::optional<int64_t> modulus = getModulus(op);
  if (!modulus)
    return;
  DivModOp source;
  APInt largest(64, *modulus), divisor;
  for (Operation *user : op.getLhs().getUsers()) {
    auto other = dyn_cast<DivModOp>(user);
    if (other && other.getLhs() == op.getLhs() &&
        other->getBlock() == op->getBlock() &&
        other.getRounding() == op.getRounding() &&
        other.getIsUnsigned() == op.getIsUnsigned() &&
        matchPattern(other.getRhs(), m_ConstantInt(&divisor)) &&
        divisor.sgt(largest.getSExtValue()) && divisor.srem(*modulus) == 0) {
      source = other;
      largest = divisor;
    }
  }
  // An unsigned remainder that is rounded up wraps.
  if (!source || (op.getIsUnsigned() && op.getRounding() == Rounding::Ceil))
    return;
  if (op->isBeforeInBlock(source)) {
    OpBuilder builder(op);
    source.getRhsMutable().set(
        builder.clone(*source.getRhs().getDefiningOp())->getResult(0));
    source->moveBefore(op);
  }
  op.getLhsMutable().set(source.getRemainder());
}

Narrower::Narrower(exec::KernelOp kernel) {
  FunctionType type = kernel.getFunctionType();
  SmallVector<Type> elements(type.getResults());
  for (auto [input, kind] :
       llvm::zip_equal(type.getInputs(), kernel.getInputKinds()))
    if (kind >= exec::InputKind::Array)
      elements.push_back(input);
  if (llvm::any_of(elements,
                   [](Type type) { return getElementBytes(type) < 4; }))
    leastWidth = 16;
}

ConstantIntRanges Narrower::getRange(Value value) const {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return ConstantIntRanges::constant(constant);
  auto known = ranges.find(value);
  return known != ranges.end()
             ? known->second
             : ConstantIntRanges::maxRange(
                   ConstantIntRanges::getStorageBitwidth(value.getType()));
}

/// A kernel has no control flow, so one pass in order finds all ranges.
void Narrower::inferRanges(Operation *op) {
  auto isInteger = [](Type type) { return type.isInteger(); };
  if (!llvm::all_of(op->getOperandTypes(), isInteger) ||
      !llvm::all_of(op->getResultTypes(), isInteger) ||
      !(getReading(op) ||
        isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, exec::RequireOp>(
            op)))
    return;
  SmallVector<IntegerValueRange> operands;
  for (Value operand : op->getOperands())
    operands.emplace_back(getRange(operand));
  cast<InferIntRangeInterface>(op).inferResultRangesFromOptional(
      operands, [&](Value result, const IntegerValueRange &range) {
        if (!range.isUninitialized())
          ranges.insert_or_assign(result, range.getValue());
      });
}

bool Narrower::fits(Value value, unsigned width, bool isSigned) const {
  ConstantIntRanges range = getRange(value);
  return isSigned ? range.smin().isSignedIntN(width) &&
                        range.smax().isSignedIntN(width)
                  : range.umax().isIntN(width);
}

bool Narrower::canNarrow(Operation *op, Reading reading, unsigned width) const {
  auto fitsAtAll = [&](Value value) {
    return value.use_empty() || fits(value, width, true) ||
           fits(value, width, false);
  };
  auto allFit = [&](bool isSigned) {
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      return fits(operand, width, isSigned);
    });
  };
  if (!llvm::all_of(op->getResults(), fitsAtAll) ||
      (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
       getRange(op->getOperand(1)).umax().uge(width)))
    return false;
  if (reading == Reading::Wrapping)
    return llvm::all_of(op->getOperands(), fitsAtAll);
  return (reading != Reading::Unsigned && allFit(/*isSigned=*/true)) ||
         (reading != Reading::Signed && allFit(/*isSigned=*/false));
}

/// Changes `op` in place, and extends its results again for their users.
void Narrower::narrow(Operation *op, unsigned width) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Type wide = op->getOperands().back().getType();
  for (OpOperand &operand : op->getOpOperands())
    if (operand.get().getType() == wide)
      operand.set(truncate(builder, operand.get(), width));
  // The narrow op may wrap where the wide one did not.
  if (isa<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr("overflowFlags",
                builder.getAttr<arith::IntegerOverflowFlagsAttr>(
                    arith::IntegerOverflowFlags::none));
  builder.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    if (result.getType() != wide)
      continue;
    ConstantIntRanges range = getRange(result);
    bool isSigned = !fits(result, width, /*isSigned=*/false);
    ranges.erase(result);
    result.setType(builder.getIntegerType(width));
    Value extended = isSigned
                         ? arith::ExtSIOp::create(builder, wide, result)
                         : Value(arith::ExtUIOp::create(builder, wide, result));
    result.replaceAllUsesExcept(extended, extended.getDefiningOp());
    ranges.insert_or_assign(extended, range);
  }
}

/// Drops the handling of signs where there are none, and tells the expansion
/// how large the dividend is.
void Narrower::describeDivision(DivModOp op) const {
  ConstantIntRanges dividend = getRange(op.getLhs());
  if (dividend.smin().isNonNegative() &&
      getRange(op.getRhs()).smin().isNonNegative())
    op.setIsUnsigned(true);
  const APInt &min = op.getIsUnsigned() ? dividend.umin() : dividend.smin();
  const APInt &max = op.getIsUnsigned() ? dividend.umax() : dividend.smax();
  if ((max - min).isAllOnes() || (op.getIsUnsigned() && max.isNegative()))
    return;
  op.setDividendRange({{min.getSExtValue(), max.getSExtValue()}});
}

void Narrower::visit(Operation *op) {
  std::optional<Reading> reading = getReading(op);
  inferRanges(op);
  if (!reading || !op->getOperands().back().getType().isInteger())
    return;
  if (auto division = dyn_cast<DivModOp>(op))
    describeDivision(division);
  unsigned wide = op->getOperands().back().getType().getIntOrFloatBitWidth();
  for (unsigned width = leastWidth; width < wide && width <= 32; width *= 2)
    if (canNarrow(op, *getReading(op), width))
      return narrow(op, width);
}

namespace {

struct NarrowKernelsPass
    : subfloor::impl::NarrowKernelsPassBase<NarrowKernelsPass> {
  void runOnOperation() override {
    getOperation()->walk([](exec::KernelOp kernel) {
      // Without a division the memory is the limit, and conversions only cost.
      if (kernel.getRegion().getOps<DivModOp>().empty())
        return;
      for (DivModOp op : llvm::to_vector(kernel.getRegion().getOps<DivModOp>()))
        shareRemainder(op);
      Narrower narrower(kernel);
      for (Operation &op : llvm::make_early_inc_range(*kernel.getBody()))
        narrower.visit(&op);
      // Unused checks stay, as launches refer to checks by number.
      for (Operation &op :
           llvm::make_early_inc_range(llvm::reverse(*kernel.getBody())))
        if (!isa<exec::RequireOp>(op) && isOpTriviallyDead(&op))
          op.erase();
    });
  }
};

} // namespace
