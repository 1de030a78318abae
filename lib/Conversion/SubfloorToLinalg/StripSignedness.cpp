//===- StripSignedness.cpp - Signless integers ----------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Transforms/DialectConversion.h"
#include "subfloor/Conversion/Passes.h"
#include "subfloor/Exec/ExecOps.h"

namespace subfloor {
#define GEN_PASS_DEF_STRIPSIGNEDNESSPASS
#include "subfloor/Conversion/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static Type getSignless(IntegerType type) {
  return IntegerType::get(type.getContext(), type.getWidth());
}

void subfloor::populateSignlessTypeConversions(TypeConverter &converter) {
  converter.addConversion([](Type type) { return type.replace(getSignless); });
  auto materialize = [](OpBuilder &builder, Type type, ValueRange inputs,
                        Location loc) {
    return UnrealizedConversionCastOp::create(builder, loc, type, inputs)
        .getResult(0);
  };
  converter.addSourceMaterialization(materialize);
  converter.addTargetMaterialization(materialize);
}

/// Replaces a cast that only changed signedness, or that cannot bufferize.
static void simplifyCast(IRRewriter &rewriter, Operation *op) {
  if (op->getOperandTypes() == op->getResultTypes()) {
    rewriter.replaceOp(op, op->getOperands());
  } else if (auto bitcast = dyn_cast<tensor::BitcastOp>(op)) {
    rewriter.setInsertionPoint(op);
    Value bits = rewriter.createOrFold<arith::BitcastOp>(
        op->getLoc(),
        bitcast.getSource().getType().clone(bitcast.getType().getElementType()),
        bitcast.getSource());
    rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                               op->getLoc(), bitcast.getType(), bits));
  }
}

namespace {

struct StripSignednessPass
    : subfloor::impl::StripSignednessPassBase<StripSignednessPass> {
  void runOnOperation() override {
    AttrTypeReplacer replacer;
    replacer.addReplacement(getSignless);
    // An entry goes on telling its callers the types of the source (R3).
    replacer.addReplacement([](exec::PortAttr port) {
      return std::pair<Attribute, WalkResult>(port, WalkResult::skip());
    });
    // Other attributes, such as a `ui32` setting of an op, stay as they are.
    replacer.addReplacement(
        [&](TypedAttr attr) -> std::pair<Attribute, WalkResult> {
          auto elements = dyn_cast<ElementsAttr>(attr);
          if (!elements)
            return {attr, WalkResult::skip()};
          auto type = cast<ShapedType>(replacer.replace(elements.getType()));
          if (auto dense = dyn_cast<DenseIntElementsAttr>(attr))
            attr = dense.bitcast(type.getElementType());
          else if (auto blob = dyn_cast<DenseResourceElementsAttr>(attr))
            attr = DenseResourceElementsAttr::get(type, blob.getRawHandle());
          return {attr, WalkResult::skip()};
        });
    replacer.recursivelyReplaceElementsIn(getOperation(), /*replaceAttrs=*/true,
                                          /*replaceLocs=*/false,
                                          /*replaceTypes=*/true);

    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](Operation *op) {
      if (isa<UnrealizedConversionCastOp, tensor::BitcastOp>(op))
        simplifyCast(rewriter, op);
    });
  }
};

} // namespace
