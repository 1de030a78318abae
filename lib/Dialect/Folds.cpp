//===- Folds.cpp - Folding the ops to constants (F1, F2, F4) --------------===//

#include "DivideConstants.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/CastInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "subfloor/Dialect/ResultDTypes.h"
#include "subfloor/Support/HugePages.h"

using namespace mlir;
using namespace subfloor;

/// By how many bytes a folded result may outgrow its operands (F2).
constexpr size_t kMaxGrowth = 1 << 20;

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

static OpFoldResult foldToSplat(CreationOpInterface op, const Scalar &value) {
  if (!op.getType().hasStaticShape() || hasObservablePlace(op) ||
      hasUnrecordedSign(op))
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

/// Whether the quotient is the dividend.
static bool isIdentity(DivisionOpInterface op, const ConstantData &divisor) {
  if (!getInfo(op.getDtype()).isInteger() || !divisor.isSplat ||
      divisor.type.getNumElements() == 0 || !divisor.getBits(0).isOne() ||
      op.getLhs().getType() != op.getType() || op.needsShapeCheck())
    return false;
  // The result of a division has no place, so it must not inherit one.
  return !mayHavePlace(op.getLhs()) ||
         llvm::none_of(op->getResult(0).getUses(), canObservePlace);
}

static Attribute getZeros(DivisionOpInterface op) {
  return llvm::cantFail(Scalar(0).toSplat(op.getType(), op.getDtype()));
}

/// Sets a fold result for each result of `op`.
static LogicalResult foldDivision(DivisionOpInterface op,
                                  ArrayRef<Attribute> operands,
                                  SmallVectorImpl<OpFoldResult> &results) {
  std::optional<ConstantData> lhs = ConstantData::get(operands[0]);
  std::optional<ConstantData> rhs = ConstantData::get(operands[1]);
  if (!rhs || hasUnrecordedSign(op))
    return failure();
  RankedTensorType type = op.getType();
  unsigned numResults = op->getNumResults();
  if (isIdentity(op, *rhs) && (numResults == 1 || type.hasStaticShape())) {
    results.push_back(op.getLhs());
    if (numResults == 2)
      results.push_back(getZeros(op));
    return success();
  }

  if (!lhs || !type.hasStaticShape() || op.needsShapeCheck())
    return failure();
  if (type.getNumElements() == 0) {
    results.append(numResults, getZeros(op));
    return success();
  }
  const DTypeInfo &info = getInfo(op.getDtype());
  if (info.isInteger() && op.getOnZero() == OnZero::Error &&
      rhs->containsZero())
    return failure();

  bool isSplat = lhs->isSplat && rhs->isSplat;
  size_t bytes = info.bytes * (isSplat ? 1 : type.getNumElements());
  if (bytes > lhs->bytes.size() + rhs->bytes.size() + kMaxGrowth)
    return failure();
  // A result is skipped only beside one that is used: an op that is folded as
  // it is built has no uses yet.
  AsmResourceBlob blobs[2];
  char *outputs[2] = {};
  for (unsigned i = 0; i < numResults; ++i) {
    if (op->getResult(i).use_empty() && !op->use_empty())
      continue;
    blobs[i] = HeapAsmResourceBlob::allocate(bytes, info.bytes);
    outputs[i] = blobs[i].getMutableData().data();
    adviseHugePages(outputs[i], bytes);
  }
  SmallVector<int64_t> shape(type.getShape());
  if (isSplat)
    llvm::fill(shape, 1);
  divideConstants(op.getDtype(), op.getRounding(), *lhs, *rhs, shape,
                  outputs[0], outputs[1]);

  // A resource takes the buffer over, where a dense attribute would hash and
  // copy it. But upstream folds only the latter, so keep to the user's choice.
  bool asResource =
      bytes > kMaxGrowth &&
      llvm::any_of(operands, llvm::IsaPred<DenseResourceElementsAttr>);
  for (unsigned i = 0; i < numResults; ++i) {
    if (!outputs[i])
      results.push_back(getZeros(op));
    else if (asResource)
      results.push_back(DenseResourceElementsAttr::get(
          type, i == 0 ? "quotient" : "remainder", std::move(blobs[i])));
    else
      results.push_back(
          DenseElementsAttr::getFromRawBuffer(type, blobs[i].getData()));
  }
  return success();
}

OpFoldResult FloorDivOp::fold(FoldAdaptor adaptor) {
  SmallVector<OpFoldResult, 1> results;
  return succeeded(foldDivision(*this, adaptor.getOperands(), results))
             ? results.front()
             : OpFoldResult();
}

LogicalResult DivModOp::fold(FoldAdaptor adaptor,
                             SmallVectorImpl<OpFoldResult> &results) {
  return foldDivision(*this, adaptor.getOperands(), results);
}
