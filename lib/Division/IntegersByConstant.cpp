//===- IntegersByConstant.cpp - Short cuts for a known divisor ------------===//

#include "AVX512.h"
#include "Instructions.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace subfloor;

/// Wide enough for the product of any two operands.
using Product = __int128;

/// Computes n * m >> s without widening. With m = ceil(2^s / d), that is the
/// quotient while n times the excess of m * d over 2^s stays below 2^s.
static std::optional<Expr> divideByLowProduct(Expr n, int64_t d, int64_t max) {
  unsigned width = n.getWidth();
  // Shifting out the divisor's factors of two makes room in the product.
  for (int early : {0, llvm::countr_zero(static_cast<uint64_t>(d))}) {
    Product divisor = d >> early, largest = max >> early;
    for (unsigned shift = 0; shift < width; ++shift) {
      Product power = Product{1} << shift;
      Product factor = (power + divisor - 1) / divisor;
      if ((factor * divisor - power) * largest < power &&
          (factor * largest) >> width == 0)
        return (n >> early) * static_cast<int64_t>(factor) >> shift;
    }
  }
  return std::nullopt;
}

/// (n + 1/2) / d lies at least 0.5 / d from any integer. Three roundings move
/// it by less than that while n is below 2^(p-3), for a significand of p bits.
static std::optional<Expr> divideByReciprocal(Expr n, int64_t d, int64_t max,
                                              const Site &site) {
  unsigned width = n.getWidth();
  auto type = cast<FloatType>(getFloatType(n.getBuilder(), width));
  if (max >> (type.getFPMantissaWidth() - 3))
    return std::nullopt;
  bool converts = width == 32 || site.target.hasAVX512();
  double power = getRounder(width) / 1.5;
  Expr x = converts ? n.toFloat(type, /*isSigned=*/true)
                    : (n | getBits(power, width)).asFloat(type) - power;
  double reciprocal = 1 / static_cast<double>(d);
  Expr quotient = site.target.hasFMA
                      ? x.apply<math::FmaOp>(reciprocal, reciprocal / 2)
                      : x * reciprocal + reciprocal / 2;
  return converts
             ? quotient.toInteger(width)
             : floorToBits(quotient, site) - getBits(getRounder(width), width);
}

/// Divides an unsigned `n` that is at most `max`.
static Expr divideSmall(Expr n, Expr b, int64_t d, int64_t max,
                        const Site &site) {
  unsigned width = n.getWidth();
  std::optional<Expr> quotient;
  if (width == 16 || width == 32)
    quotient = divideByLowProduct(n, d, max);
  if (!quotient && width >= 32 && site.isVector())
    quotient = divideByReciprocal(n, d, max, site);
  return quotient ? *quotient
                  : divideByMultiplier(n, b, /*isSigned=*/false, site);
}

std::optional<Expr> subfloor::divideByConstant(Expr a, Expr b, int64_t d,
                                               Division division,
                                               const Site &site) {
  Rounding rounding = division.rounding;
  bool isFloored = division.isFloored();
  if (llvm::isPowerOf2_64(d) && (isFloored || rounding == Rounding::Trunc)) {
    // Only a negative dividend is rounded up.
    Expr moved = isFloored ? a : a + (a.getSignMask() & (d - 1));
    unsigned shift = llvm::Log2_64(d);
    return division.isSigned ? moved.apply<arith::ShRSIOp>(shift)
                             : moved >> shift;
  }
  if (!division.dividendRange)
    return std::nullopt;
  Product min = division.dividendRange->front(),
          max = division.dividendRange->back();
  Product limit =
      std::min<Product>((Product{1} << a.getWidth()) - 1, INT64_MAX);
  if (rounding == Rounding::Trunc && division.isSigned) {
    Product size = std::max(-min, max);
    if (size > limit)
      return std::nullopt;
    return divideMagnitudes(a, b, rounding, [&](Expr n, Expr) {
      return divideSmall(n, b, d, static_cast<int64_t>(size), site);
    });
  }
  // AVX-512 has a better way for dividends that no float holds exactly.
  if (a.getWidth() == 64 && avx512::canTake(a, site) && isFloored &&
      (max - min) >> 49)
    return std::nullopt;
  // Adding a multiple of the divisor removes the sign.
  Product multiples = min < 0 ? (d - 1 - min) / d : 0;
  Product offset = multiples * d + (isFloored ? 0 : d - 1);
  if (max + offset > limit || offset > limit)
    return std::nullopt;
  return divideSmall(a + static_cast<int64_t>(offset), b, d,
                     static_cast<int64_t>(max + offset), site) -
         static_cast<int64_t>(multiples);
}
