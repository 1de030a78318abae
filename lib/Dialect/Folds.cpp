//===- Folds.cpp - Folding the ops to constants (F1, F2, F4) --------------===//

#include "DivideConstants.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/CastInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "subfloor/Support/HugePages.h"

using namespace mlir;
using namespace subfloor;

/// By how many bytes a folded result may outgrow its operands (F2).
constexpr size_t kMaxGrowth = 1 << 20;

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

static OpFoldResult foldToSplat(CreationOpInterface op, const Scalar &value) {
  if (!op.getType().hasStaticShape() || hasObservablePlace(op))
    return {};
  if (op.getShape() && (!ConstantData::get(op.getShape()) ||
                        llvm::errorToBool(op.getKnownShape().takeError())))
    return {};
  return llvm::expectedToOptional(value.toSplat(op.getType(), op.getDtype()))
      .value_or(nullptr);
}

OpFoldResult FillConstantOp::fold(FoldAdaptor) {
  std::optional<Scalar> value = getConstantValue();
  return value ? foldToSplat(*this, *value) : nullptr;
}

OpFoldResult EmptyOp::fold(FoldAdaptor) {
  return getUninit() ? nullptr : foldToSplat(*this, 0);
}

/// Whether `tensor` has a place, or may have been handed one on (P1).
static bool mayHavePlace(Value tensor) {
  Operation *source = tensor.getDefiningOp();
  if (!source)
    return !tensor.getParentRegion()
                ->getParentOp()
                ->hasTrait<OpTrait::IsIsolatedFromAbove>() ||
           !tensor.getParentBlock()->isEntryBlock();
  if (auto creation = dyn_cast<CreationOpInterface>(source))
    return creation.getPlace().has_value();
  return isa<CallOpInterface, CastOpInterface, RegionBranchOpInterface,
             SelectLikeOpInterface>(source);
}

static bool isIdentity(FloorDivOp op, const ConstantData &divisor) {
  if (!getInfo(op.getDtype()).isInteger() || !divisor.isSplat ||
      divisor.type.getNumElements() == 0 || !divisor.getBits(0).isOne() ||
      op.getLhs().getType() != op.getType() || op.needsShapeCheck())
    return false;
  // The result of a division has no place, so it must not inherit one.
  return !mayHavePlace(op.getLhs()) ||
         llvm::none_of(op->getUses(), canObservePlace);
}

OpFoldResult FloorDivOp::fold(FoldAdaptor adaptor) {
  std::optional<ConstantData> lhs = ConstantData::get(adaptor.getLhs());
  std::optional<ConstantData> rhs = ConstantData::get(adaptor.getRhs());
  if (rhs && isIdentity(*this, *rhs))
    return getLhs();

  RankedTensorType type = getType();
  if (!lhs || !rhs || !type.hasStaticShape() || needsShapeCheck())
    return {};
  if (type.getNumElements() == 0)
    return DenseElementsAttr::getFromRawBuffer(type, {});
  const DTypeInfo &info = getInfo(getDtype());
  if (info.isInteger() && getOnZero() == OnZero::Error && rhs->containsZero())
    return {};

  bool isSplat = lhs->isSplat && rhs->isSplat;
  size_t bytes = info.bytes * (isSplat ? 1 : type.getNumElements());
  if (bytes > lhs->bytes.size() + rhs->bytes.size() + kMaxGrowth)
    return {};
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(bytes, info.bytes);
  adviseHugePages(blob.getMutableData().data(), bytes);
  SmallVector<int64_t> shape(type.getShape());
  if (isSplat)
    llvm::fill(shape, 1);
  divideConstants(getDtype(), *lhs, *rhs, shape, blob.getMutableData().data());

  // A resource takes the buffer over, where a dense attribute would hash and
  // copy it. But upstream folds only the latter, so keep to the user's choice.
  if (bytes > kMaxGrowth &&
      llvm::any_of(adaptor.getOperands(),
                   llvm::IsaPred<DenseResourceElementsAttr>))
    return DenseResourceElementsAttr::get(type, "quotient", std::move(blob));
  return DenseElementsAttr::getFromRawBuffer(type, blob.getData());
}
