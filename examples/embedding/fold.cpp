// Builds and folds ops with the dialect alone. See docs/embedding.md.

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "subfloor/Dialect/SubfloorOps.h"

using namespace mlir;
using namespace subfloor;

int main() {
  MLIRContext context;
  context.loadDialect<SubfloorDialect>();
  OpBuilder builder(&context);
  Location loc = builder.getUnknownLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  builder.setInsertionPointToEnd(module->getBody());

  auto type = RankedTensorType::get({2, 3}, builder.getI8Type());
  auto fill = [&](const Scalar &value) {
    return builder.createOrFold<FillConstantOp>(
        loc, type, /*dynamicValue=*/Value(), value.toAttribute(&context),
        /*sizes=*/ValueRange(), /*shape=*/Value(), DType::Int8, PlaceAttr());
  };
  Value quotient =
      builder.createOrFold<FloorDivOp>(loc, fill(-7), fill(2), DType::Int8);
  llvm::outs() << quotient << '\n';
}
