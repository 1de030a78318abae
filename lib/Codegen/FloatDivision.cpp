//===- FloatDivision.cpp - Floor division of floats (D5) ------------------===//
//
// Python defines `a // b` through `fmod`, which is a loop in libm and is
// miscompiled for GPUs. Here one fused multiply-add gives the exact remainder.
//
//===----------------------------------------------------------------------===//

#include "FloorDivision.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

using namespace mlir;
using namespace subfloor;

static Expr abs(Expr x) { return x.apply<math::AbsFOp>(); }
static Expr floor(Expr x) { return x.apply<math::FloorOp>(); }

/// `a - q * b`, rounded once.
static Expr getResidual(Expr a, Expr q, Expr b) {
  return q.apply<arith::NegFOp>().apply<math::FmaOp>(b, a);
}

/// 2 to the power of the significand's width plus `offset`.
static double getPrecisionLimit(Expr x, int offset) {
  auto type = cast<FloatType>(x.getElementType());
  return std::ldexp(1, static_cast<int>(type.getFPMantissaWidth()) + offset);
}

Expr subfloor::emitFloatDivision(Expr a, Expr b) {
  Expr rounded = a / b;
  Expr dividend = abs(a), divisor = abs(b), ratio = abs(rounded);

  // Short of huge quotients, the floor of the ratio is off by at most two, and
  // both the residual and its corrections are exact.
  Expr rest = getResidual(dividend, floor(ratio), divisor);
  rest = (rest < 0).select(rest + divisor, rest);
  rest = (rest < 0).select(rest + divisor, rest);
  rest = (rest >= divisor).select(rest - divisor, rest);
  // This spares a finite dividend the NaN of `0 * inf`.
  rest = (dividend < divisor).select(dividend, rest);
  Expr remainder = rest.apply<math::CopySignOp>(a);

  // From here on, this is Python's definition.
  Expr quotient = (a - remainder) / b;
  Expr mustStepDown = rest.apply<math::CopySignOp>(rounded) < 0;
  quotient = mustStepDown.select(quotient - 1, quotient);
  Expr result = floor(quotient);
  result = (quotient - result > 0.5).select(result + 1, result);
  result = result.apply<math::CopySignOp>(rounded);

  // With a huge quotient, the remainder is lost in each rounding above. An
  // infinite dividend makes this a NaN, and so keeps its NaN.
  Expr isHuge = a.apply<math::FmaOp>(0, ratio) >= getPrecisionLimit(a, 2);
  return (b == 0).select(rounded, isHuge.select(rounded, result));
}

Expr subfloor::emitFastFloatDivision(Expr a, Expr b, Expr estimate) {
  ImplicitLocOpBuilder &builder = a.getBuilder();
  // For small quotients Python's definition is the true floor, and this guess
  // is either that or one more.
  Expr guess = estimate.apply<math::RoundEvenOp>();
  Expr residual = getResidual(a, guess, b);
  Expr signOfDivisor = b.getBits() & a.like(-0.0).getBits();
  Expr isTooHigh =
      (residual.getBits() ^ signOfDivisor).asFloat(a.getElementType()) < 0;
  Expr fast = guess - isTooHigh.select(a.like(1), 0);

  // An infinite divisor makes the residual a NaN, and so fails this test too.
  Expr size = residual.apply<math::FmaOp>(0, abs(guess));
  Value allAreSmall = vector::ReductionOp::create(
      builder, vector::CombiningKind::AND, size < getPrecisionLimit(a, -3));
  auto branch = scf::IfOp::create(builder, a.getType(), allAreSmall,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(builder, Value(fast));
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, Value(emitFloatDivision(a, b)));
  return {builder, branch.getResult(0)};
}
