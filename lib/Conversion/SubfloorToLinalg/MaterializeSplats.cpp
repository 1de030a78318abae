//===- MaterializeSplats.cpp - Splats as fills ----------------------------===//

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "subfloor/Conversion/Passes.h"
#include "subfloor/Exec/Insertion.h"

namespace subfloor {
#define GEN_PASS_DEF_MATERIALIZESPLATSPASS
#include "subfloor/Conversion/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static Value materialize(OpBuilder &builder, Location loc,
                         DenseElementsAttr splat) {
  Value init =
      tensor::EmptyOp::create(builder, loc, splat.getType(), ValueRange());
  if (llvm::is_contained(splat.getType().getShape(), 0))
    return init;
  // This dialect makes constants of complex and of plain numbers alike.
  Operation *element =
      builder.getContext()
          ->getLoadedDialect<complex::ComplexDialect>()
          ->materializeConstant(builder, splat.getSplatValue<Attribute>(),
                                splat.getElementType(), loc);
  return linalg::FillOp::create(builder, loc, element->getResult(0), init)
      .getResult(0);
}

namespace {

struct MaterializeSplatsPass
    : subfloor::impl::MaterializeSplatsPassBase<MaterializeSplatsPass> {
  void runOnOperation() override {
    getOperation()->walk([](arith::ConstantOp op) {
      auto dense = dyn_cast<DenseIntOrFPElementsAttr>(op.getValue());
      if (!dense || !isa<TensorType>(op.getType()) ||
          (!dense.isSplat() && !dense.empty()))
        return;
      // A hoisted constant has lost its location, so use that of its user.
      for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
        OpBuilder builder = getBuilderBefore(use);
        use.set(materialize(builder, use.getOwner()->getLoc(), dense));
      }
      op.erase();
    });
  }
};

} // namespace
