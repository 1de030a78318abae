//===- KernelEligibility.cpp - Which linalg ops are kernels ---------------===//

#include "KernelEligibility.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Runtime/ABI.h"

using namespace mlir;
using namespace subfloor;

bool subfloor::readsOneElement(AffineMap map) { return map.isConstant(); }

SmallVector<OpOperand *> subfloor::getReadOperands(linalg::LinalgOp op) {
  return llvm::filter_to_vector(
      op.getOpOperandsMatchingBBargs(), [&](OpOperand *operand) {
        return !op.getMatchingBlockArgument(operand).use_empty();
      });
}

SetVector<Value> subfloor::getCaptures(linalg::LinalgOp op) {
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  captures.remove_if([](Value value) {
    Operation *definition = value.getDefiningOp();
    return definition && definition->hasTrait<OpTrait::ConstantLike>();
  });
  return captures;
}

static bool canVectorize(Operation &op) {
  auto fitsVector = [](Type type) { return type.isIntOrIndexOrFloat(); };
  return op.hasTrait<OpTrait::Vectorizable>() &&
         llvm::all_of(op.getOperandTypes(), fitsVector) &&
         llvm::all_of(op.getResultTypes(), fitsVector);
}

bool subfloor::canBeKernel(linalg::LinalgOp op) {
  if (!op.isAllParallelLoops() || op.hasIndexSemantics() ||
      op.getNumDpsInits() == 0 || op.getNumLoops() > SUBFLOOR_MAX_RANK)
    return false;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = maps[operand.getOperandNumber()];
    if (!getElementBytes(getElementTypeOrSelf(operand.get())) ||
        isa<VectorType>(operand.get().getType()) ||
        !(op.isDpsInit(&operand) ? map.isPermutation() : exec::isStrided(map)))
      return false;
  }
  SetVector<Value> captures = getCaptures(op);
  SmallVector<OpOperand *> reads = getReadOperands(op);
  if (reads.size() + captures.size() + op.getNumDpsInits() >
          runtime::kMaxOperands ||
      !llvm::all_of(captures, [](Value value) {
        return getElementBytes(value.getType());
      }))
    return false;

  // What is the same for all elements stays scalar, so any op will do there.
  DenseSet<Value> varying;
  for (OpOperand *operand : reads)
    if (!readsOneElement(maps[operand->getOperandNumber()]))
      varying.insert(op.getMatchingBlockArgument(operand));
  for (Operation &nested : op.getBlock()->without_terminator()) {
    auto isScalar = [](Type type) { return !isa<ShapedType>(type); };
    // An integer power is a loop, in a function of its own.
    if (nested.getNumRegions() || isa<math::IPowIOp>(nested) ||
        !isMemoryEffectFree(&nested) ||
        !llvm::all_of(nested.getOperandTypes(), isScalar) ||
        !llvm::all_of(nested.getResultTypes(), isScalar))
      return false;
    if (llvm::none_of(nested.getOperands(),
                      [&](Value value) { return varying.contains(value); }))
      continue;
    if (!canVectorize(nested))
      return false;
    varying.insert_range(nested.getResults());
  }
  return true;
}
