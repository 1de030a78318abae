//===- SubfloorDialect.cpp - The dialect and its interfaces ---------------===//

#include "subfloor/Dialect/SubfloorDialect.h"

#include "Bytecode.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace subfloor;

#include "subfloor/Dialect/SubfloorDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "subfloor/Dialect/SubfloorAttrs.cpp.inc"

namespace {

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

} // namespace

void SubfloorDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "subfloor/Dialect/SubfloorAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "subfloor/Dialect/SubfloorOps.cpp.inc"
      >();
  addInterfaces<VersionedBytecode, Inliner>();
}

Operation *SubfloorDialect::materializeConstant(OpBuilder &builder,
                                                Attribute value, Type type,
                                                Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (elements && elements.getType() == type &&
      elements.getElementType().isInteger() &&
      !elements.getElementType().isSignlessInteger())
    return ConstantOp::create(builder, loc, elements);
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
