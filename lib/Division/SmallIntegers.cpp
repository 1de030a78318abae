//===- SmallIntegers.cpp - 64-bit integers that floats hold exactly -------===//

#include "Instructions.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace subfloor;

/// Integers of up to twice this size are exact in float64, with three bits left
/// for rounding errors.
constexpr int64_t kSmall = int64_t{1} << 49;

/// Both operands are exact floats here. The bound for `divideInWiderFloats`
/// holds for their quotient. For the product with a reciprocal, adding
/// 0.5 / |b| keeps the floor, and is more than the rounding errors.
static QuotientAndRemainder divideExactFloats(Expr a, Expr b,
                                              const Site &site) {
  double rounder = getRounder(64);
  int64_t rounderBits = getBits(rounder, 64);
  auto toFloat = [&](Expr x) {
    return (x + rounderBits).asFloat(x.getBuilder().getF64Type()) - rounder;
  };
  auto toInteger = [&](Expr x) {
    return (x + rounder).getBits() - rounderBits;
  };
  Expr x = toFloat(a), y = toFloat(b);
  Expr reciprocal = y.like(1) / y;
  Expr quotient = floor(
      site.isPrepared ? x.apply<math::FmaOp>(reciprocal, abs(reciprocal) * 0.5)
                      : x / y,
      site);
  return {toInteger(quotient), toInteger(quotient.apply<math::FmaOp>(-y, x))};
}

QuotientAndRemainder
subfloor::divideQuicklyIfSmall(Expr a, Expr b, bool isSigned, const Site &site,
                               function_ref<QuotientAndRemainder()> otherwise) {
  int64_t bias = isSigned ? kSmall : 0;
  auto fits = [](Expr biased) {
    return (biased & -(2 * kSmall)).reduce(vector::CombiningKind::OR) == 0;
  };
  Expr x = a + bias, y = b + bias;
  return choose(
      site.isPrepared ? fits(x) & fits(y) : fits(x | y),
      /*needsRemainder=*/true, [&] { return divideExactFloats(a, b, site); },
      otherwise);
}
