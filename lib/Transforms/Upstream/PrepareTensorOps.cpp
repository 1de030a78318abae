//===- PrepareTensorOps.cpp - Upstream ops that need a first step ---------===//

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "subfloor/Dialect/ConstantData.h"
#include "subfloor/Transforms/Upstream/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace subfloor {
#define GEN_PASS_DEF_PREPARETENSOROPSPASS
#include "subfloor/Transforms/Upstream/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Upstream lowers a choice between whole tensors element by element, as if
/// both had the shape of the first.
static void makeBranch(IRRewriter &rewriter, arith::SelectOp op) {
  if (!isa<TensorType>(op.getType()) ||
      isa<TensorType>(op.getCondition().getType()))
    return;
  auto yield = [](Value value) {
    return [value](OpBuilder &builder, Location loc) {
      scf::YieldOp::create(builder, loc, value);
    };
  };
  rewriter.replaceOpWithNewOp<scf::IfOp>(op, op.getCondition(),
                                         yield(op.getTrueValue()),
                                         yield(op.getFalseValue()));
}

/// Upstream lowers only the resources that are arrays of plain numbers.
static void makeDense(arith::ConstantOp op) {
  std::optional<ConstantData> data = ConstantData::get(op.getValue());
  if (!data || !isa<DenseResourceElementsAttr>(op.getValue()))
    return;
  ShapedType type = data->type;
  if (type.getElementType().isInteger(1))
    op.setValueAttr(DenseElementsAttr::get(
        type,
        llvm::map_to_vector(data->bytes, [](char byte) { return byte != 0; })));
  else if (type.getNumElements() <= 1 ||
           isa<ComplexType>(type.getElementType()))
    op.setValueAttr(DenseElementsAttr::getFromRawBuffer(type, data->bytes));
}

static void makeShapeIndex(IRRewriter &rewriter, tensor::ReshapeOp op) {
  auto type = cast<TensorType>(op.getShape().getType());
  op.getShapeMutable().set(type.getElementType().isIndex()
                               ? op.getShape()
                               : rewriter.createOrFold<arith::IndexCastOp>(
                                     op.getLoc(),
                                     type.clone(rewriter.getIndexType()),
                                     op.getShape()));
}

static void decompose(IRRewriter &rewriter, linalg::SoftmaxOp op) {
  if (auto results = op.decomposeOperation(rewriter); succeeded(results))
    rewriter.replaceOp(op, *results);
}

namespace {

struct PrepareTensorOpsPass
    : subfloor::impl::PrepareTensorOpsPassBase<PrepareTensorOpsPass> {
  using PrepareTensorOpsPassBase::PrepareTensorOpsPassBase;

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](Operation *op) {
      rewriter.setInsertionPoint(op);
      if (auto select = dyn_cast<arith::SelectOp>(op))
        return makeBranch(rewriter, select);
      if (selectsOnly)
        return;
      // What cannot be lowered here is reported by bufferization.
      TypeSwitch<Operation *>(op)
          .Case([](arith::ConstantOp op) { makeDense(op); })
          .Case([&](tensor::ReshapeOp op) { makeShapeIndex(rewriter, op); })
          .Case([&](linalg::SoftmaxOp op) { decompose(rewriter, op); })
          .Case(
              [&](linalg::PackOp op) { (void)linalg::lowerPack(rewriter, op); })
          .Case([&](linalg::UnPackOp op) {
            (void)linalg::lowerUnPack(rewriter, op);
          });
    });
  }
};

} // namespace
