//===- Expr.h - Emitting arithmetic as formulas -----------------*- C++ -*-===//

#ifndef SUBFLOOR_EXEC_EXPR_H
#define SUBFLOOR_EXEC_EXPR_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace mlir::vector {
enum class CombiningKind : uint32_t;
} // namespace mlir::vector

namespace subfloor {

/// A scalar or vector value along with a builder, so that code which emits
/// arithmetic reads like the arithmetic. Ops fold where they can. A C++ number
/// as an operand stands for a constant of the other operand's type.
class Expr {
public:
  Expr(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  operator mlir::Value() const { return value; }
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }
  mlir::Type getType() const { return value.getType(); }
  mlir::Type getElementType() const;
  unsigned getWidth() const { return getElementType().getIntOrFloatBitWidth(); }
  bool isFloat() const { return llvm::isa<mlir::FloatType>(getElementType()); }
  bool isVector() const { return llvm::isa<mlir::VectorType>(getType()); }
  unsigned getLanes() const;

  /// Emits an op whose operands are this value and `rest`.
  template <typename OpT, typename... Rest>
  Expr apply(Rest... rest) const {
    return make<OpT>(value, mlir::Value(like(rest))...);
  }
  /// Emits a cast to another element type.
  template <typename OpT>
  Expr cast(mlir::Type elementType) const {
    return make<OpT>(withElements(elementType), value);
  }
  template <typename OpT, typename... Args>
  Expr make(Args... args) const {
    return {*builder, builder->createOrFold<OpT>(args...)};
  }

  /// A constant of this value's type.
  Expr like(double constant) const;
  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Expr like(T constant) const {
    return isFloat() ? like(static_cast<double>(constant))
                     : likeInteger(static_cast<int64_t>(constant));
  }
  /// `other`, repeated in each lane if it is a scalar and this is a vector.
  Expr like(Expr other) const;

  /// Extends or truncates an integer.
  Expr resize(unsigned width, bool isSigned = false) const;
  /// Extends or rounds a float.
  Expr toFloat(mlir::Type type) const;
  /// Converts an integer to a float.
  Expr toFloat(mlir::Type type, bool isSigned) const;
  /// The bits of a float, as an integer.
  Expr getBits() const;
  /// The float that has these bits.
  Expr asFloat(mlir::Type type) const;
  /// Drops the fraction of a float, which must then fit a signed integer.
  Expr toInteger(unsigned width) const;
  /// All ones where an integer is negative, else zero.
  Expr getSignMask() const;

  /// One lane of a vector.
  Expr operator[](int64_t lane) const;
  /// Combines the lanes of a vector, in any order. A scalar stays as it is.
  Expr reduce(mlir::vector::CombiningKind kind) const;
  /// A vector of this type, with `getLane(i)` in each lane.
  Expr mapLanes(llvm::function_ref<Expr(int64_t)> getLane) const;
  /// The bits of a vector of integers, as wider or narrower ones.
  Expr regroup(unsigned width) const;
  /// The first and the second half of a vector.
  std::pair<Expr, Expr> split() const;
  /// The inverse.
  Expr append(Expr second) const;

  /// Negates a float.
  Expr operator-() const { return apply<mlir::arith::NegFOp>(); }

#define SUBFLOOR_OPERATOR(OP, INTEGER_OP, FLOAT_OP)                            \
  template <typename T>                                                        \
  Expr operator OP(T rhs) const {                                              \
    return isFloat() ? apply<mlir::arith::FLOAT_OP>(rhs)                       \
                     : apply<mlir::arith::INTEGER_OP>(rhs);                    \
  }
  SUBFLOOR_OPERATOR(+, AddIOp, AddFOp)
  SUBFLOOR_OPERATOR(-, SubIOp, SubFOp)
  SUBFLOOR_OPERATOR(*, MulIOp, MulFOp)
  /// Unsigned, on integers.
  SUBFLOOR_OPERATOR(/, DivUIOp, DivFOp)
#undef SUBFLOOR_OPERATOR

#define SUBFLOOR_OPERATOR(NAME, INTEGER_OP)                                    \
  template <typename T>                                                        \
  Expr NAME(T rhs) const {                                                     \
    return apply<mlir::arith::INTEGER_OP>(rhs);                                \
  }
  SUBFLOOR_OPERATOR(operator&, AndIOp)
  SUBFLOOR_OPERATOR(operator|, OrIOp)
  SUBFLOOR_OPERATOR(operator^, XOrIOp)
  SUBFLOOR_OPERATOR(operator<<, ShLIOp)
  /// Shifts in zeros.
  SUBFLOOR_OPERATOR(operator>>, ShRUIOp)
#undef SUBFLOOR_OPERATOR

  // Signed on integers. On floats, as in C: only `!=` holds for a NaN.
#define SUBFLOOR_OPERATOR(OP, INTEGER_PREDICATE, FLOAT_PREDICATE)              \
  template <typename T>                                                        \
  Expr operator OP(T rhs) const {                                              \
    return compare(mlir::arith::CmpIPredicate::INTEGER_PREDICATE,              \
                   mlir::arith::CmpFPredicate::FLOAT_PREDICATE, like(rhs));    \
  }
  SUBFLOOR_OPERATOR(==, eq, OEQ)
  SUBFLOOR_OPERATOR(!=, ne, UNE)
  SUBFLOOR_OPERATOR(<, slt, OLT)
  SUBFLOOR_OPERATOR(>, sgt, OGT)
  SUBFLOOR_OPERATOR(>=, sge, OGE)
#undef SUBFLOOR_OPERATOR

  /// Less than, as unsigned integers.
  Expr isBelow(Expr rhs) const {
    return make<mlir::arith::CmpIOp>(mlir::arith::CmpIPredicate::ult, value,
                                     mlir::Value(like(rhs)));
  }

  /// `ifTrue` where this condition holds, else `ifFalse`.
  template <typename T>
  Expr select(Expr ifTrue, T ifFalse) const {
    return make<mlir::arith::SelectOp>(value, mlir::Value(ifTrue),
                                       mlir::Value(ifTrue.like(ifFalse)));
  }

  using Side = llvm::function_ref<llvm::SmallVector<mlir::Value, 2>()>;
  /// Branches on this scalar condition, and emits each side in its own block.
  mlir::ValueRange branch(Side ifTrue, Side ifFalse) const;

private:
  mlir::Type withElements(mlir::Type elementType) const;
  Expr makeConstant(mlir::TypedAttr element) const;
  Expr likeInteger(int64_t constant) const;
  Expr compare(mlir::arith::CmpIPredicate onIntegers,
               mlir::arith::CmpFPredicate onFloats, Expr rhs) const;

  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

} // namespace subfloor

#endif // SUBFLOOR_EXEC_EXPR_H
