//===- Expr.cpp - Emitting arithmetic as formulas -------------------------===//

#include "subfloor/Exec/Expr.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace subfloor;

Type Expr::getElementType() const { return getElementTypeOrSelf(value); }

Type Expr::withElements(Type elementType) const {
  auto shaped = dyn_cast<ShapedType>(getType());
  return shaped ? shaped.clone(elementType) : elementType;
}

Expr Expr::makeConstant(TypedAttr element) const {
  if (auto shaped = dyn_cast<ShapedType>(getType()))
    element = DenseElementsAttr::get(shaped, Attribute(element));
  return {*builder, arith::ConstantOp::create(*builder, element)};
}

Expr Expr::like(double constant) const {
  return makeConstant(builder->getFloatAttr(getElementType(), constant));
}

Expr Expr::likeInteger(int64_t constant) const {
  unsigned width = getElementType().isIndex() ? 64 : getWidth();
  return makeConstant(IntegerAttr::get(
      getElementType(), APInt(64, constant, true).sextOrTrunc(width)));
}

Expr Expr::like(Expr other) const {
  if (!isa<VectorType>(getType()) || isa<VectorType>(other.getType()))
    return other;
  return make<vector::BroadcastOp>(withElements(other.getType()), other.value);
}

Expr Expr::resize(unsigned width, bool isSigned) const {
  Type type = builder->getIntegerType(width);
  if (width == getWidth())
    return *this;
  if (width < getWidth())
    return cast<arith::TruncIOp>(type);
  return isSigned ? cast<arith::ExtSIOp>(type) : cast<arith::ExtUIOp>(type);
}

Expr Expr::toFloat(Type type) const {
  if (type == getElementType())
    return *this;
  if (type.getIntOrFloatBitWidth() == getWidth())
    return toFloat(builder->getF32Type()).toFloat(type);
  return type.getIntOrFloatBitWidth() < getWidth() ? cast<arith::TruncFOp>(type)
                                                   : cast<arith::ExtFOp>(type);
}

Expr Expr::toFloat(Type type, bool isSigned) const {
  return isSigned ? cast<arith::SIToFPOp>(type) : cast<arith::UIToFPOp>(type);
}

Expr Expr::getBits() const {
  return cast<arith::BitcastOp>(builder->getIntegerType(getWidth()));
}

Expr Expr::asFloat(Type type) const { return cast<arith::BitcastOp>(type); }

Expr Expr::compare(arith::CmpIPredicate onIntegers,
                   arith::CmpFPredicate onFloats, Expr rhs) const {
  return isFloat() ? make<arith::CmpFOp>(onFloats, value, rhs.value)
                   : make<arith::CmpIOp>(onIntegers, value, rhs.value);
}
