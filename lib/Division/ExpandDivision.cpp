//===- ExpandDivision.cpp - The pass that expands divisions ---------------===//

#include "Expansion.h"
#include "Invariance.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "subfloor/Conversion/ArithToExec.h"
#include "subfloor/Division/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_EXPANDDIVISIONPASS
#include "subfloor/Division/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Says why rewriting an `arith` division would not make it faster, or nothing.
static StringRef findReasonToKeep(Operation *op, const Targets &targets) {
  Type type = op->getResult(0).getType(), element = getElementTypeOrSelf(type);
  if (isa<TensorType>(type))
    return "it is on tensors; run convert-elementwise-to-linalg first";
  // The name of such an op fixes its body, which is not even printed.
  if (isa<linalg::LinalgOp>(op->getParentOp()) &&
      !isa<linalg::GenericOp, linalg::MapOp, linalg::ReduceOp>(
          op->getParentOp()))
    return "it is in a named linalg op; run linalg-generalize-named-ops first";
  if (!canConvertToExec(op))
    return "its element type is not supported";
  Value divisor = lookThroughBroadcasts(op->getOperand(1));
  Site site = targets.getSite(op, type, /*isPrepared=*/false);
  if (auto vector = dyn_cast<VectorType>(type);
      vector && !vector.isScalable() && vector.getNumElements() == 1)
    site.form = Site::Form::Scalar;
  bool isScalar = site.form == Site::Form::Scalar;
  // LLVM's own `frem` for a GPU is not exact.
  if (isa<FloatType>(element))
    return isScalar && !site.target.isGPU() ? "fmod is as fast for one scalar"
                                            : "";

  unsigned width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  if (APInt constant; matchPattern(divisor, m_ConstantInt(&constant)))
    return isScalar || width < 64 || constant.abs().isPowerOf2()
               ? "LLVM divides by such a constant with a multiplication or a "
                 "shift"
               : "";
  bool isOneDivisor =
      !isa<VectorType>(divisor.getType()) && isInvariant(divisor, op);
  if (prefersIntegerDivider(width, site) && !isOneDivisor)
    return isScalar ? "it is one scalar, and no loop repeats its divisor"
                    : "the CPU has no faster way for vectors of this type";
  return "";
}

/// Puts the divisions that can share their work together, in program order.
static SmallVector<SmallVector<exec::DivModOp, 2>>
groupDivisions(Operation *root) {
  SmallVector<SmallVector<exec::DivModOp, 2>> groups;
  DenseMap<std::tuple<Value, Value, unsigned>, size_t> latest;
  DominanceInfo dominance(root);
  root->walk<WalkOrder::PreOrder>([&](exec::DivModOp op) {
    // Other roundings can be derived only for integers.
    unsigned options = getElementTypeOrSelf(op.getLhs()).isInteger()
                           ? 2 * op.getIsUnsigned() + op.getZeroGivesZero()
                           : llvm::to_underlying(op.getRounding());
    auto [entry, isNew] = latest.try_emplace(
        {op.getLhs(), lookThroughBroadcasts(op.getRhs()), options});
    if (isNew || !dominance.dominates(
                     groups[entry->second].front().getOperation(), op)) {
      entry->second = groups.size();
      groups.emplace_back();
    }
    groups[entry->second].push_back(op);
  });
  return groups;
}

namespace {

struct ExpandDivisionPass
    : subfloor::impl::ExpandDivisionPassBase<ExpandDivisionPass> {
  using ExpandDivisionPassBase::ExpandDivisionPassBase;

  LogicalResult initialize(MLIRContext *context) override {
    auto read = [&](llvm::Expected<DivisionTarget> target,
                    std::optional<DivisionTarget> &slot) -> LogicalResult {
      if (!target)
        return emitError(UnknownLoc::get(context),
                         llvm::toString(target.takeError()));
      slot = *target;
      return success();
    };
    return success(
        (cpu.empty() ||
         succeeded(read(DivisionTarget::forCPU(cpu, triple), targets.cpu))) &&
        (chip.empty() ||
         succeeded(read(DivisionTarget::forChip(chip), targets.chip))));
  }

  void runOnOperation() override {
    Operation *root = getOperation();
    // Our own kernels never make poison, so they need not pay for it.
    targets.mayHavePoison =
        includeArith ||
        root->walk([](ub::PoisonOp) { return WalkResult::interrupt(); })
            .wasInterrupted();
    if (includeArith)
      convertArithDivisions(root, /*checkDivisors=*/false, [&](Operation *op) {
        StringRef reason = findReasonToKeep(op, targets);
        if (remarks && !reason.empty())
          emitRemark(op->getLoc())
              << op->getName() << " is left alone: " << reason;
        return reason.empty();
      });
    prepareDivisors(root, prepareWordsOnly);
    for (ArrayRef<exec::DivModOp> group : groupDivisions(root))
      expandTogether(group, targets);
    root->walk([](exec::PrepareDivisorOp op) {
      op.replaceAllUsesWith(op.getDivisor());
      op.erase();
    });
  }

  Targets targets;
};

} // namespace
