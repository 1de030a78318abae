//===- SubfloorOps.cpp - What makes an op valid, and when it fails --------===//

#include "subfloor/Dialect/SubfloorOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "subfloor/Dialect/Checks.h"
#include "subfloor/Dialect/ConstantData.h"
#include "subfloor/Dialect/Shapes.h"

using namespace mlir;
using namespace subfloor;

#include "subfloor/Dialect/SubfloorInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "subfloor/Dialect/SubfloorOps.cpp.inc"

static LogicalResult emitIfError(Operation *op, llvm::Error error) {
  if (!error)
    return success();
  return op->emitOpError(llvm::toString(std::move(error)));
}

static LogicalResult verifyResult(ArrayOpInterface op) {
  RankedTensorType type = op.getType();
  if (!canHoldDType(type.getElementType(), op.getDtype()))
    return op->emitOpError() << "has dtype " << stringifyDType(op.getDtype())
                             << " but element type " << type.getElementType()
                             << "; change the dtype, or use the element type "
                             << getElementType(op.getDtype(), op->getContext());
  if (type.getRank() > SUBFLOOR_MAX_RANK)
    return op->emitOpError() << "has a result of rank " << type.getRank()
                             << "; the most is " << SUBFLOOR_MAX_RANK;
  return emitIfError(op, checkExtents(type.getShape(), op.getDtype()));
}

//===----------------------------------------------------------------------===//
// Creation ops
//===----------------------------------------------------------------------===//

/// Whether `type` is no container, or a tensor that may have one element.
static bool canBeOneElement(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return !isa<ShapedType>(type);
  return llvm::all_of(tensor.getShape(), [](int64_t extent) {
    return extent == 1 || ShapedType::isDynamic(extent);
  });
}

static bool holdsExtents(Type type) {
  type = getElementTypeOrSelf(type);
  return type.isIndex() || type.isSignlessInteger(32) ||
         type.isSignlessInteger(64);
}

static LogicalResult verifySizes(CreationOpInterface op) {
  size_t numDynamic = op.getType().getNumDynamicDims();
  if (op.getSizes().size() != numDynamic)
    return op->emitOpError()
           << "has " << op.getSizes().size() << " sizes but " << numDynamic
           << " dynamic dimensions; give one size for each '?' in sizes(...), "
              "or all extents in shape(...)";
  for (Type type : op.getSizes().getTypes())
    if (!holdsExtents(type) || !canBeOneElement(type))
      return op->emitOpError()
             << "has a size of type " << type
             << "; use index, i32, i64, or a tensor of one such element";
  return success();
}

static LogicalResult verifyShape(CreationOpInterface op) {
  if (!op.getSizes().empty())
    return op->emitOpError("has both sizes and shape; keep one of them");
  auto type = dyn_cast<RankedTensorType>(op.getShape().getType());
  if (!type || !holdsExtents(type) || type.getRank() > 1)
    return op->emitOpError()
           << "has a shape of type " << op.getShape().getType()
           << "; use a tensor of index, i32 or i64 with rank 0 or 1";
  if (type.hasStaticShape() && type.getNumElements() != op.getType().getRank())
    return op->emitOpError()
           << "has a shape of " << type.getNumElements()
           << " entries but a result of rank " << op.getType().getRank()
           << "; give one entry for each dimension";
  return success();
}

static LogicalResult verifyCreation(CreationOpInterface op) {
  if (failed(verifyResult(op)))
    return failure();
  return op.getShape() ? verifyShape(op) : verifySizes(op);
}

bool subfloor::canObservePlace(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<tensor::CastOp>(user))
    return llvm::any_of(user->getUses(), canObservePlace);
  return user->mightHaveTrait<OpTrait::IsTerminator>() ||
         isa<CallOpInterface, RegionBranchOpInterface, SelectLikeOpInterface>(
             user);
}

bool subfloor::hasObservablePlace(CreationOpInterface op) {
  return op.getPlace() && llvm::any_of(op->getUses(), canObservePlace);
}

static bool canShapeFail(CreationOpInterface op) {
  return op.getShape() || !op.getSizes().empty();
}

//===----------------------------------------------------------------------===//
// FillConstantOp
//===----------------------------------------------------------------------===//

static llvm::Expected<Scalar> readValue(FillConstantOp op, Attribute attr) {
  return Scalar::fromAttribute(
      attr, isUnsigned(op.getDtype()) ? op.getType().getElementType() : Type());
}

LogicalResult FillConstantOp::verify() {
  if (failed(verifyCreation(*this)))
    return failure();
  if (!getStaticValueAttr() == !getDynamicValue())
    return emitOpError("needs one value: either a literal or an operand");

  if (Value value = getDynamicValue()) {
    if (!canBeOneElement(value.getType()) ||
        !getFillValueDType(getElementTypeOrSelf(value),
                           getType().getElementType(), getDtype()))
      return emitOpError() << "has a value of type " << value.getType()
                           << "; use index or one of the fifteen dtypes, as a "
                              "scalar or a tensor of one element";
    return success();
  }
  llvm::Expected<Scalar> value = readValue(*this, getStaticValueAttr());
  return emitIfError(*this, value ? value->convertTo(getDtype()).takeError()
                                  : value.takeError());
}

std::optional<Scalar> FillConstantOp::getConstantValue() {
  Attribute attr = getStaticValueAttr();
  if (!attr && !matchPattern(getDynamicValue(), m_Constant(&attr)))
    return std::nullopt;
  return llvm::expectedToOptional(readValue(*this, attr));
}

DType FillConstantOp::getDynamicValueDType() {
  return *getFillValueDType(getElementTypeOrSelf(getDynamicValue()),
                            getType().getElementType(), getDtype());
}

/// Whether every value of dtype `from` converts to dtype `to` (V1 to V5).
static bool alwaysFits(const DTypeInfo &from, const DTypeInfo &to) {
  if (to.kind == DTypeKind::Float)
    return from.kind != DTypeKind::Complex;
  if (!to.isInteger() || from.kind == DTypeKind::Bool)
    return true;
  if (from.kind == to.kind)
    return from.bytes <= to.bytes;
  return from.kind == DTypeKind::Unsigned && from.bytes < to.bytes;
}

bool FillConstantOp::canFail() {
  if (canShapeFail(*this))
    return true;
  if (!getDynamicValue())
    return false;
  auto tensor = dyn_cast<TensorType>(getDynamicValue().getType());
  return (tensor && !tensor.hasStaticShape()) ||
         !alwaysFits(getInfo(getDynamicValueDType()), getInfo(getDtype()));
}

llvm::Error FillConstantOp::findCertainFailure() {
  if (llvm::Error error = getKnownShape().takeError())
    return error;
  if (std::optional<Scalar> value = getConstantValue())
    return value->convertTo(getDtype()).takeError();
  return llvm::Error::success();
}

//===----------------------------------------------------------------------===//
// EmptyOp
//===----------------------------------------------------------------------===//

LogicalResult EmptyOp::verify() { return verifyCreation(*this); }

bool EmptyOp::canFail() { return canShapeFail(*this); }

llvm::Error EmptyOp::findCertainFailure() {
  return getKnownShape().takeError();
}

//===----------------------------------------------------------------------===//
// Division ops
//===----------------------------------------------------------------------===//

static LogicalResult inferDivisionTypes(std::optional<Location> loc, Value lhs,
                                        Value rhs, unsigned numResults,
                                        SmallVectorImpl<Type> &types) {
  if (!isa<RankedTensorType>(lhs.getType()) &&
      !isa<RankedTensorType>(rhs.getType()))
    return emitOptionalError(loc, "one operand must be a ranked tensor");
  auto shape = getBroadcastShape(getShapeOf(lhs), getShapeOf(rhs));
  if (!shape)
    return emitOptionalError(loc, llvm::toString(shape.takeError()));
  types.append(numResults,
               RankedTensorType::get(*shape, getElementTypeOrSelf(lhs)));
  return success();
}

static LogicalResult verifyDivision(DivisionOpInterface op) {
  if (failed(verifyResult(op)))
    return failure();
  const DTypeInfo &info = getInfo(op.getDtype());
  if (!info.isDivisible())
    return op.emitOpError() << "cannot divide " << info.name
                            << "; convert to an integer or float dtype first";
  for (Type type : op->getOperandTypes())
    if (getElementTypeOrSelf(type) != op.getType().getElementType())
      return op.emitOpError()
             << "has an operand of type " << type << " but a result of type "
             << op.getType() << "; give all three the same element type";
  return emitIfError(op, getBroadcastShape(getShapeOf(op.getLhs()),
                                           getShapeOf(op.getRhs()),
                                           op.getType().getShape())
                             .takeError());
}

bool DivisionOpInterface::needsZeroCheck() {
  if (!getInfo(getDtype()).isInteger() || getOnZero() == OnZero::Zero ||
      llvm::is_contained(getType().getShape(), 0))
    return false;
  if (auto fill = getRhs().getDefiningOp<FillConstantOp>()) {
    std::optional<Scalar> value = fill.getConstantValue();
    if (value)
      value = llvm::expectedToOptional(value->convertTo(fill.getDtype()));
    return !value || value->getIf<APSInt>()->isZero();
  }
  std::optional<ConstantData> divisor = ConstantData::get(getRhs());
  return !divisor || divisor->containsZero();
}

static llvm::Error findCertainDivisionFailure(DivisionOpInterface op) {
  auto shape = getKnownShape(op);
  if (!shape)
    return shape.takeError();
  bool hasElements =
      llvm::all_of(*shape, [](int64_t extent) { return extent > 0; });
  if (hasElements && ConstantData::get(op.getRhs()) && op.needsZeroCheck())
    return makeError(SUBFLOOR_DIVISION_BY_ZERO, kZeroDivisorDetail);
  return llvm::Error::success();
}

// The two ops differ only in their number of results.
#define SUBFLOOR_DEFINE_DIVISION(OP, NUM_RESULTS)                              \
  LogicalResult OP::inferReturnTypes(                                          \
      MLIRContext *, std::optional<Location> loc, Adaptor adaptor,             \
      SmallVectorImpl<Type> &types) {                                          \
    return inferDivisionTypes(loc, adaptor.getLhs(), adaptor.getRhs(),         \
                              NUM_RESULTS, types);                             \
  }                                                                            \
  bool OP::isCompatibleReturnTypes(TypeRange lhs, TypeRange rhs) {             \
    return succeeded(verifyCompatibleShapes(lhs, rhs));                        \
  }                                                                            \
  LogicalResult OP::verify() { return verifyDivision(*this); }                 \
  bool OP::canFail() {                                                         \
    DivisionOpInterface op = *this;                                            \
    return op.needsShapeCheck() || op.needsZeroCheck();                        \
  }                                                                            \
  llvm::Error OP::findCertainFailure() {                                       \
    return findCertainDivisionFailure(*this);                                  \
  }                                                                            \
  llvm::Expected<SmallVector<int64_t>> OP::getKnownShape() {                   \
    return subfloor::getKnownShape(*this);                                     \
  }                                                                            \
  LogicalResult OP::reifyResultShapes(OpBuilder &builder,                      \
                                      ReifiedRankedShapedTypeDims &shapes) {   \
    shapes.append(NUM_RESULTS,                                                 \
                  emitExtents(builder, *this, getLhs(), getRhs()));            \
    return success();                                                          \
  }

SUBFLOOR_DEFINE_DIVISION(FloorDivOp, 1)
SUBFLOOR_DEFINE_DIVISION(DivModOp, 2)
