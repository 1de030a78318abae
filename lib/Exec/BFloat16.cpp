//===- BFloat16.cpp - Conversions from and to bfloat16 --------------------===//

#include "subfloor/Exec/BFloat16.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace subfloor;

constexpr int64_t kUpperHalf = 0xFFFF0000;

Expr subfloor::roundToOddFloat32(Expr x) {
  Expr nearest = x.toFloat(x.getBuilder().getF32Type());
  Expr back = nearest.toFloat(x.getElementType());
  Expr isAway = back.apply<math::AbsFOp>() > x.apply<math::AbsFOp>();
  return ((nearest.getBits() - isAway.resize(32)) | (back != x).resize(32))
      .asFloat(nearest.getElementType());
}

/// Rounds an integer to odd, as a float64.
static Expr roundToOddFloat64(Expr x, bool isSigned) {
  constexpr int64_t kLost = 0x7FF;
  Expr wide = x.resize(64, isSigned);
  Expr isExact =
      isSigned ? ((wide + (int64_t{1} << 53)) >> 54) == 0 : (wide >> 53) == 0;
  Expr sticky = (wide | ((wide & kLost) + kLost)) & ~kLost;
  return isExact.select(wide, sticky)
      .toFloat(x.getBuilder().getF64Type(), isSigned);
}

/// A word whose upper half is the float32 `x`, rounded to nearest even.
static Expr roundUpperHalf(Expr x) {
  Expr bits = x.getBits();
  return bits + 0x7FFF + ((bits >> 16) & 1);
}

Expr subfloor::roundToBFloat16(Expr x) {
  if (x.getWidth() == 64)
    x = roundToOddFloat32(x);
  Expr rounded = roundUpperHalf(x) >> 16;
  return (x != x)
      .select(rounded.like(0x7FC0), rounded)
      .resize(16)
      .asFloat(x.getBuilder().getBF16Type());
}

Expr subfloor::roundToBFloat16(Expr x, bool isSigned) {
  return roundToBFloat16(roundToOddFloat64(x, isSigned));
}

Expr subfloor::widenBFloat16(Expr x) {
  return (x.getBits().resize(32) << 16).asFloat(x.getBuilder().getF32Type());
}

Expr subfloor::widenBFloat16Pairs(Expr x) {
  Expr pairs = x.getBits().regroup(32);
  Expr even = pairs << 16;
  return even.append(pairs & kUpperHalf).asFloat(x.getBuilder().getF32Type());
}

Expr subfloor::narrowBFloat16Pairs(Expr x) {
  auto [even, odd] = roundUpperHalf(x).split();
  Expr low = even >> 16;
  return (low | (odd & kUpperHalf))
      .regroup(16)
      .asFloat(x.getBuilder().getBF16Type());
}
