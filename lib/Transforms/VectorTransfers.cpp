//===- VectorTransfers.cpp - Transfers of one row -------------------------===//
//
// Upstream chooses between a vector access and a loop over the lanes by the
// buffer's type, but the strides of our arguments are known only at run time.
// It also takes a vector of bools for packed bits, where our buffers hold
// bytes.
//
//===----------------------------------------------------------------------===//

#include "VectorTransfers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Exec/Expr.h"

using namespace mlir;
using namespace subfloor;

namespace {

/// The vector that a read yields. A write yields nothing.
using Results = SmallVector<Value, 2>;

class RowTransfer {
public:
  RowTransfer(VectorTransferOpInterface op, PatternRewriter &rewriter)
      : op(op), builder(op.getLoc(), rewriter), type(op.getVectorType()),
        read(dyn_cast<vector::TransferReadOp>(*op)) {
    if (type.getRank() == 1)
      if (auto index =
              dyn_cast<AffineDimExpr>(op.getPermutationMap().getResult(0)))
        dim = index.getPosition();
  }

  Results emit();

private:
  Expr getIndex(int64_t index) {
    return {builder, arith::ConstantIndexOp::create(builder, index)};
  }
  Expr getTrue() {
    return {builder, arith::ConstantIntOp::create(builder, 1, /*width=*/1)};
  }
  Expr isInBounds(Expr lane);
  Expr isAllSet(Value mask);
  Results transferLane(Expr lane, ValueRange partial);
  Results transferLaneByLane();
  Results transferAtOnce(memref::ExtractStridedMetadataOp layout);
  Results repeatOneElement();

  VectorTransferOpInterface op;
  ImplicitLocOpBuilder builder;
  VectorType type;
  vector::TransferReadOp read;
  /// The dimension of the buffer that the lanes run along, if there is one.
  std::optional<unsigned> dim;
};

} // namespace

Expr RowTransfer::isInBounds(Expr lane) {
  if (!dim || op.isDimInBounds(0))
    return getTrue();
  return (lane + Expr(builder, op.getIndices()[*dim]))
      .isBelow(lane.make<memref::DimOp>(op.getBase(), *dim));
}

/// The masks that tiling makes are tested by their bounds, which is quicker
/// than computing them.
Expr RowTransfer::isAllSet(Value mask) {
  if (!mask)
    return getTrue();
  if (auto prefix = mask.getDefiningOp<vector::CreateMaskOp>())
    return Expr(builder, prefix.getOperand(0)) >= type.getNumElements();
  auto choice = mask.getDefiningOp<arith::SelectOp>();
  if (choice && choice.getCondition().getType().isInteger() &&
      matchPattern(choice.getFalseValue(), m_Zero()))
    return isAllSet(choice.getTrueValue()) &
           Expr(builder, choice.getCondition());
  return Expr(builder, mask).reduce(vector::CombiningKind::AND);
}

/// `partial` is what has been read so far.
Results RowTransfer::transferLane(Expr lane, ValueRange partial) {
  OpFoldResult position = Value(lane);
  Expr isActive = isInBounds(lane);
  if (Value mask = op.getMask())
    isActive = isActive & lane.make<vector::ExtractOp>(mask, position);
  auto transfer = [&]() -> Results {
    SmallVector<Value> indices(op.getIndices());
    SmallVector<OpFoldResult, 1> positions(type.getRank(), position);
    if (dim)
      indices[*dim] = lane + Expr(builder, indices[*dim]);
    if (!read) {
      Value element =
          vector::ExtractOp::create(builder, op.getVector(), positions);
      memref::StoreOp::create(builder, element, op.getBase(), indices);
      return {};
    }
    if (!dim)
      return repeatOneElement();
    Value element = memref::LoadOp::create(builder, op.getBase(), indices);
    return {vector::InsertOp::create(builder, element, partial[0], positions)};
  };
  return isActive.branch(transfer, [&] { return Results(partial); });
}

Results RowTransfer::transferLaneByLane() {
  Results padding;
  if (read)
    padding.push_back(
        vector::BroadcastOp::create(builder, type, read.getPadding()));
  if (!dim)
    return transferLane(getIndex(0), padding);
  Value first = getIndex(0), end = getIndex(type.getNumElements()),
        step = getIndex(1);
  auto loop = scf::ForOp::create(builder, first, end, step, padding);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Results next =
      transferLane({builder, loop.getInductionVar()}, loop.getRegionIterArgs());
  if (read)
    scf::YieldOp::create(builder, next);
  return loop.getResults();
}

Results RowTransfer::transferAtOnce(memref::ExtractStridedMetadataOp layout) {
  Expr offset(builder, layout.getOffset());
  for (auto [index, stride] :
       llvm::zip_equal(op.getIndices(), layout.getStrides()))
    offset = offset + Expr(builder, index) * Expr(builder, stride);
  auto rowType =
      MemRefType::get(type.getShape(), type.getElementType(),
                      builder.getAttr<StridedLayoutAttr>(ShapedType::kDynamic,
                                                         ArrayRef<int64_t>{1}),
                      layout.getSource().getType().getMemorySpace());
  Value row = memref::ReinterpretCastOp::create(
      builder, rowType, layout.getBaseBuffer(), OpFoldResult(Value(offset)),
      {builder.getIndexAttr(type.getNumElements())}, {builder.getIndexAttr(1)});

  // No op changes the element type of a view. Both types lower to the same
  // descriptor, so this cast disappears then.
  bool isBool = type.getElementType().isInteger(1);
  Type stored = isBool ? builder.getI8Type() : type.getElementType();
  if (isBool)
    row =
        UnrealizedConversionCastOp::create(builder, rowType.clone(stored), row)
            .getResult(0);
  Value start = getIndex(0);
  if (read) {
    Expr lanes(builder,
               vector::LoadOp::create(builder, type.clone(stored), row, start));
    return {isBool ? lanes != 0 : lanes};
  }
  Expr lanes(builder, op.getVector());
  vector::StoreOp::create(builder, isBool ? lanes.resize(8) : lanes, row,
                          start);
  return {};
}

Results RowTransfer::repeatOneElement() {
  Value element =
      memref::LoadOp::create(builder, op.getBase(), op.getIndices());
  return {vector::BroadcastOp::create(builder, type, element)};
}

Results RowTransfer::emit() {
  // A type without a dtype may be packed differently in a vector.
  if (!dim || !getElementBytes(type.getElementType()))
    return transferLaneByLane();
  auto layout = memref::ExtractStridedMetadataOp::create(builder, op.getBase());
  Expr stride(builder, layout.getStrides()[*dim]);
  Expr isWhole =
      isAllSet(op.getMask()) & isInBounds(getIndex(type.getNumElements() - 1));
  auto laneByLane = [&] { return transferLaneByLane(); };
  auto otherwise = [&]() -> Results {
    if (!read)
      return laneByLane();
    // A run-time broadcast has a stride of zero.
    return (isWhole & (stride == 0))
        .branch([&] { return repeatOneElement(); }, laneByLane);
  };
  return (isWhole & (stride == 1))
      .branch([&] { return transferAtOnce(layout); }, otherwise);
}

namespace {

struct RowTransferLowering
    : OpInterfaceRewritePattern<VectorTransferOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(VectorTransferOpInterface op,
                                PatternRewriter &rewriter) const override {
    auto buffer = dyn_cast<MemRefType>(op.getShapedType());
    VectorType type = op.getVectorType();
    if (!buffer || !buffer.isStrided() || type.getRank() > 1 ||
        type.isScalable() || buffer.getElementType() != type.getElementType())
      return failure();
    rewriter.replaceOp(op, RowTransfer(op, rewriter).emit());
    return success();
  }
};

} // namespace

void subfloor::populateRowTransferPatterns(RewritePatternSet &patterns,
                                           PatternBenefit benefit) {
  patterns.add<RowTransferLowering>(patterns.getContext(), benefit);
}
