//===- Shapes.cpp - The shapes of results ---------------------------------===//

#include "subfloor/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "subfloor/Dialect/Checks.h"
#include "subfloor/Dialect/ConstantData.h"
#include "subfloor/Support/Status.h"

using namespace mlir;
using namespace subfloor;
using arith::CmpIPredicate;
using Shape = SmallVector<int64_t>;

constexpr StringLiteral kTooLargeDetail =
    "the tensor would have more than 2^63 - 1 bytes";
constexpr StringLiteral kStaticBroadcastDetail =
    "with broadcast(static) only a 1 in the type stretches";

static std::string toString(ArrayRef<int64_t> shape) {
  return formatShape(shape.data(), shape.size());
}

llvm::Error subfloor::checkExtents(ArrayRef<int64_t> shape, DType dtype) {
  int64_t bytes = getInfo(dtype).bytes;
  for (int64_t extent : shape) {
    if (ShapedType::isDynamic(extent))
      continue;
    if (extent < 0)
      return makeError(SUBFLOOR_BAD_EXTENT,
                       toString(shape) + " has a negative extent");
    if (llvm::MulOverflow(bytes, std::max<int64_t>(extent, 1), bytes))
      return makeError(SUBFLOOR_BAD_EXTENT, kTooLargeDetail);
  }
  return llvm::Error::success();
}

static Value compare(OpBuilder &builder, Location loc, CmpIPredicate predicate,
                     OpFoldResult lhs, OpFoldResult rhs) {
  Value left = getValueOrCreateConstantIndexOp(builder, loc, lhs);
  Value right = getValueOrCreateConstantIndexOp(builder, loc, rhs);
  return builder.createOrFold<arith::CmpIOp>(loc, predicate, left, right);
}

/// Reconciles a computed extent with dimension `dim` of the result type. As
/// reification demands, the outcome is an attribute just where that is static.
static OpFoldResult matchDeclared(OpBuilder &builder, Location loc,
                                  OpFoldResult extent, RankedTensorType type,
                                  int64_t dim) {
  if (type.isDynamicDim(dim))
    return getValueOrCreateConstantIndexOp(builder, loc, extent);
  OpFoldResult declared = builder.getIndexAttr(type.getDimSize(dim));
  if (extent != declared)
    emitCheck(builder, loc,
              compare(builder, loc, CmpIPredicate::eq, extent, declared),
              SUBFLOOR_SHAPE_MISMATCH,
              "dimension " + Twine(dim) + " must be " +
                  Twine(type.getDimSize(dim)) + ", as in the result type");
  return declared;
}

//===----------------------------------------------------------------------===//
// Creation ops
//===----------------------------------------------------------------------===//

/// Entry `index` of a size or shape operand, if it is a constant.
static std::optional<int64_t> getConstantEntry(Value operand, int64_t index) {
  if (auto elements = operand.getDefiningOp<tensor::FromElementsOp>())
    return getConstantIntValue(elements.getElements()[index]);
  if (std::optional<ConstantData> data = ConstantData::get(operand))
    return data->getBits(index).getSExtValue();
  return std::nullopt;
}

static llvm::Expected<Shape> getKnownCreatedShape(CreationOpInterface op) {
  Shape shape(op.getType().getShape());
  auto size = op.getSizes().begin();
  for (auto [dim, extent] : llvm::enumerate(shape)) {
    std::optional<int64_t> entry;
    if (op.getShape())
      entry = getConstantEntry(op.getShape(), dim);
    else if (ShapedType::isDynamic(extent))
      entry = getConstantEntry(*size++, 0);
    if (!entry)
      continue;
    if (*entry < 0)
      return makeError(SUBFLOOR_BAD_EXTENT,
                       "dimension " + Twine(dim) + " is " + Twine(*entry));
    if (ShapedType::isStatic(extent) && extent != *entry)
      return makeError(SUBFLOOR_SHAPE_MISMATCH,
                       "dimension " + Twine(dim) + " is " + Twine(*entry) +
                           ", but " + Twine(extent) + " in the result type");
    extent = *entry;
  }
  if (llvm::Error error = checkExtents(shape, op.getDtype()))
    return error;
  return shape;
}

llvm::Expected<Shape> FillConstantOp::getKnownShape() {
  return getKnownCreatedShape(*this);
}

llvm::Expected<Shape> EmptyOp::getKnownShape() {
  return getKnownCreatedShape(*this);
}

/// Emits entry `index` of a size or shape operand, as an `index`.
static Value emitEntry(OpBuilder &builder, Location loc, Value operand,
                       int64_t index) {
  if (std::optional<int64_t> entry = getConstantEntry(operand, index))
    return arith::ConstantIndexOp::create(builder, loc, *entry);
  if (auto type = dyn_cast<RankedTensorType>(operand.getType())) {
    Value position = arith::ConstantIndexOp::create(builder, loc, index);
    operand = builder.createOrFold<tensor::ExtractOp>(
        loc, operand, SmallVector<Value>(type.getRank(), position));
  }
  return getValueOrCreateCastToIndexLike(builder, loc, builder.getIndexType(),
                                         operand);
}

/// The run-time twin of `checkExtents`.
static void emitExtentLimits(OpBuilder &builder, Location loc,
                             ArrayRef<OpFoldResult> extents, DType dtype) {
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  // How many times over the dimensions seen so far would still fit.
  Value room = arith::ConstantIndexOp::create(builder, loc,
                                              INT64_MAX / getInfo(dtype).bytes);
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    Value size = getValueOrCreateConstantIndexOp(builder, loc, extent);
    emitCheck(builder, loc,
              compare(builder, loc, CmpIPredicate::sge, size, zero),
              SUBFLOOR_BAD_EXTENT, "dimension " + Twine(dim) + " is negative");
    room = builder.createOrFold<arith::DivUIOp>(
        loc, room, builder.createOrFold<arith::MaxSIOp>(loc, size, one));
  }
  emitCheck(builder, loc, compare(builder, loc, CmpIPredicate::ne, room, zero),
            SUBFLOOR_BAD_EXTENT, kTooLargeDetail);
}

SmallVector<OpFoldResult> subfloor::emitExtents(OpBuilder &builder,
                                                CreationOpInterface op) {
  Location loc = op.getLoc();
  RankedTensorType type = op.getType();
  if (op.getShape())
    emitExtentChecks(builder, loc, op.getShape(), type.getRank(),
                     "the shape must have " + Twine(type.getRank()) +
                         " entries");
  for (Value size : op.getSizes())
    if (isa<TensorType>(size.getType()))
      emitExtentChecks(builder, loc, size, 1, "a size must have one element");

  SmallVector<OpFoldResult> extents;
  auto size = op.getSizes().begin();
  for (int64_t dim = 0; dim < type.getRank(); ++dim) {
    OpFoldResult extent = builder.getIndexAttr(type.getDimSize(dim));
    if (op.getShape())
      extent = emitEntry(builder, loc, op.getShape(), dim);
    else if (type.isDynamicDim(dim))
      extent = emitEntry(builder, loc, *size++, 0);
    extents.push_back(matchDeclared(builder, loc, extent, type, dim));
  }
  if (!type.hasStaticShape())
    emitExtentLimits(builder, loc, extents, op.getDtype());
  return extents;
}

LogicalResult
FillConstantOp::reifyResultShapes(OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &shapes) {
  shapes.push_back(emitExtents(builder, *this));
  return success();
}

LogicalResult EmptyOp::reifyResultShapes(OpBuilder &builder,
                                         ReifiedRankedShapedTypeDims &shapes) {
  shapes.push_back(emitExtents(builder, *this));
  return success();
}

//===----------------------------------------------------------------------===//
// Broadcasting
//===----------------------------------------------------------------------===//

ArrayRef<int64_t> subfloor::getShapeOf(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

/// `shape` with ones in front, up to `rank`.
static Shape padTo(size_t rank, ArrayRef<int64_t> shape) {
  Shape padded(rank - shape.size(), 1);
  llvm::append_range(padded, shape);
  return padded;
}

llvm::Expected<Shape>
subfloor::getBroadcastShape(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs,
                            std::optional<ArrayRef<int64_t>> declared) {
  size_t rank = std::max(lhs.size(), rhs.size());
  Shape shape = padTo(rank, lhs);
  for (auto [extent, other] : llvm::zip_equal(shape, padTo(rank, rhs))) {
    if (extent == 1 || (ShapedType::isDynamic(extent) && other != 1))
      extent = other;
    else if (other != 1 && other != extent && ShapedType::isStatic(other))
      return makeError(SUBFLOOR_SHAPE_MISMATCH,
                       toString(lhs) + " and " + toString(rhs) +
                           " do not broadcast; counted from the right, extents "
                           "must be equal or 1");
  }
  if (!declared)
    return shape;
  if (failed(verifyCompatibleShape(shape, *declared)))
    return makeError(SUBFLOOR_SHAPE_MISMATCH,
                     "the operands broadcast to " + toString(shape) +
                         ", but the result type has " + toString(*declared));
  for (auto [extent, other] : llvm::zip_equal(shape, *declared))
    if (ShapedType::isDynamic(extent))
      extent = other;
  return shape;
}

/// The shape of `tensor`, with what casts have erased put back.
static ArrayRef<int64_t> getShapeBeforeCasts(Value tensor) {
  while (tensor::canFoldIntoConsumerOp(tensor.getDefiningOp<tensor::CastOp>()))
    tensor = tensor.getDefiningOp<tensor::CastOp>().getSource();
  return getShapeOf(tensor);
}

/// Under `broadcast(static)`, lists the extents that must be 1 because a cast
/// hides a 1 in the other operand.
static Shape getExtentsBesideHiddenOnes(DivisionOpInterface op) {
  if (op.getBroadcast() != Broadcast::Static)
    return {};
  size_t rank = op.getType().getRank();
  Shape extents;
  for (auto [operand, other] : {std::pair(op.getLhs(), op.getRhs()),
                                std::pair(op.getRhs(), op.getLhs())})
    for (auto [written, known, beside] :
         llvm::zip_equal(padTo(rank, getShapeOf(operand)),
                         padTo(rank, getShapeBeforeCasts(operand)),
                         padTo(rank, getShapeBeforeCasts(other))))
      if (written != 1 && known == 1 && beside != 1)
        extents.push_back(beside);
  return extents;
}

bool subfloor::canAbsorbCasts(DivisionOpInterface op) {
  return getExtentsBesideHiddenOnes(op).empty();
}

llvm::Expected<Shape> subfloor::getKnownShape(DivisionOpInterface op) {
  Shape mustBeOne = getExtentsBesideHiddenOnes(op);
  if (llvm::any_of(mustBeOne, ShapedType::isStatic))
    return makeError(SUBFLOOR_SHAPE_MISMATCH,
                     toString(getShapeBeforeCasts(op.getLhs())) + " and " +
                         toString(getShapeBeforeCasts(op.getRhs())) +
                         " differ; " + kStaticBroadcastDetail);
  auto getShape = mustBeOne.empty() ? getShapeBeforeCasts : getShapeOf;
  auto shape = getBroadcastShape(getShape(op.getLhs()), getShape(op.getRhs()),
                                 op.getType().getShape());
  if (shape)
    if (llvm::Error error = checkExtents(*shape, op.getDtype()))
      return error;
  return shape;
}

bool DivisionOpInterface::needsShapeCheck() {
  size_t rank = getType().getRank();
  for (auto [lhs, rhs, result] :
       llvm::zip_equal(padTo(rank, getShapeOf(getLhs())),
                       padTo(rank, getShapeOf(getRhs())), getType().getShape()))
    if ((ShapedType::isDynamic(lhs) || ShapedType::isDynamic(rhs)) &&
        (ShapedType::isStatic(result) || (lhs != 1 && rhs != 1)))
      return true;
  return false;
}

SmallVector<OpFoldResult> subfloor::emitExtents(OpBuilder &builder,
                                                DivisionOpInterface op,
                                                Value lhs, Value rhs) {
  Location loc = op.getLoc();
  RankedTensorType resultType = op.getType();
  OpFoldResult one = builder.getIndexAttr(1);
  // An extent is an attribute just where it is static in the type.
  auto getPaddedSizes = [&](Value operand) {
    SmallVector<OpFoldResult> sizes;
    if (isa<TensorType>(operand.getType()))
      sizes = tensor::getMixedSizes(builder, loc, operand);
    sizes.insert(sizes.begin(), resultType.getRank() - sizes.size(), one);
    return sizes;
  };
  auto emitExtent = [&](OpFoldResult left, OpFoldResult right,
                        int64_t dim) -> OpFoldResult {
    if (left == right || right == one)
      return left;
    if (left == one)
      return right;
    if (op.getBroadcast() == Broadcast::Static) {
      emitCheck(builder, loc,
                compare(builder, loc, CmpIPredicate::eq, left, right),
                SUBFLOOR_SHAPE_MISMATCH,
                "the operands differ in dimension " + Twine(dim) + "; " +
                    kStaticBroadcastDetail);
      return isa<Attribute>(right) ? right : left;
    }
    // Not the larger of the two: 0 against 1 gives 0.
    Value extent = builder.createOrFold<arith::SelectOp>(
        loc, compare(builder, loc, CmpIPredicate::eq, left, one),
        getValueOrCreateConstantIndexOp(builder, loc, right),
        getValueOrCreateConstantIndexOp(builder, loc, left));
    Value isEqual = compare(builder, loc, CmpIPredicate::eq, right, extent);
    Value isOne = compare(builder, loc, CmpIPredicate::eq, right, one);
    emitCheck(builder, loc,
              builder.createOrFold<arith::OrIOp>(loc, isEqual, isOne),
              SUBFLOOR_SHAPE_MISMATCH,
              "the operands do not broadcast in dimension " + Twine(dim) +
                  "; extents must be equal or 1");
    return extent;
  };

  SmallVector<OpFoldResult> extents = getPaddedSizes(lhs);
  for (auto [dim, left, right] : llvm::enumerate(extents, getPaddedSizes(rhs)))
    left = matchDeclared(builder, loc, emitExtent(left, right, dim), resultType,
                         dim);
  return extents;
}
