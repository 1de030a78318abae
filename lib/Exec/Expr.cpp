//===- Expr.cpp - Emitting arithmetic as formulas -------------------------===//

#include "subfloor/Exec/Expr.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace subfloor;

Type Expr::getElementType() const { return getElementTypeOrSelf(value); }

unsigned Expr::getLanes() const {
  return llvm::cast<VectorType>(getType()).getNumElements();
}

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
  if (!isVector() || other.isVector())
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

Expr Expr::toInteger(unsigned width) const {
  return cast<arith::FPToSIOp>(builder->getIntegerType(width));
}

Expr Expr::getSignMask() const { return apply<arith::ShRSIOp>(getWidth() - 1); }

Expr Expr::operator[](int64_t lane) const {
  return make<vector::ExtractOp>(value, lane);
}

Expr Expr::reduce(vector::CombiningKind kind) const {
  if (!isVector())
    return *this;
  Value flat = make<vector::ShapeCastOp>(
      VectorType::get(getLanes(), getElementType()), value);
  return make<vector::ReductionOp>(kind, flat, arith::FastMathFlags::reassoc);
}

Expr Expr::mapLanes(function_ref<Expr(int64_t)> getLane) const {
  SmallVector<Value> lanes;
  for (unsigned lane = 0; lane < getLanes(); ++lane)
    lanes.push_back(getLane(lane));
  return make<vector::FromElementsOp>(getType(), lanes);
}

Expr Expr::regroup(unsigned width) const {
  return make<vector::BitCastOp>(
      VectorType::get(getLanes() * getWidth() / width,
                      builder->getIntegerType(width)),
      value);
}

static SmallVector<int64_t> listLanes(int64_t first, int64_t count) {
  return llvm::to_vector(llvm::seq(first, first + count));
}

std::pair<Expr, Expr> Expr::split() const {
  unsigned half = getLanes() / 2;
  return {make<vector::ShuffleOp>(value, value, listLanes(0, half)),
          make<vector::ShuffleOp>(value, value, listLanes(half, half))};
}

Expr Expr::append(Expr second) const {
  return make<vector::ShuffleOp>(value, second.value,
                                 listLanes(0, getLanes() + second.getLanes()));
}

ValueRange Expr::branch(Side ifTrue, Side ifFalse) const {
  auto yield = [&](Side emit) {
    return [this, emit](OpBuilder &nested, Location) {
      OpBuilder::InsertionGuard guard(*builder);
      builder->restoreInsertionPoint(nested.saveInsertionPoint());
      scf::YieldOp::create(*builder, emit());
    };
  };
  OpBuilder outer = *builder;
  return scf::IfOp::create(outer, builder->getLoc(), value, yield(ifTrue),
                           yield(ifFalse))
      .getResults();
}

Expr Expr::compare(arith::CmpIPredicate onIntegers,
                   arith::CmpFPredicate onFloats, Expr rhs) const {
  return isFloat() ? make<arith::CmpFOp>(onFloats, value, rhs.value)
                   : make<arith::CmpIOp>(onIntegers, value, rhs.value);
}
