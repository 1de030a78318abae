//===- Instructions.h - Steps that differ by target -------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_DIVISION_INSTRUCTIONS_H
#define SUBFLOOR_LIB_DIVISION_INSTRUCTIONS_H

#include "Arithmetic.h"

namespace subfloor {

/// The bits in the significand of a float, the implicit one included.
unsigned getPrecision(Expr x);

/// 1.5 * 2^(p-1), for a float of `width` bits with a significand of p bits.
/// Adding it to a float below 2^(p-2) in size rounds that to the nearest
/// integer, and leaves the integer in the low bits, in two's complement. Unlike
/// a conversion, this is never poison, and it wraps as `MIN // -1` must.
inline double getRounder(unsigned width) {
  return width == 64 ? 0x1.8p52 : 0x1.8p23;
}

/// The bits of `constant` as a float of `width` bits.
int64_t getBits(double constant, unsigned width);

/// float64 for a width of 64, else float32.
mlir::Type getFloatType(mlir::Builder &builder, unsigned width);

Expr abs(Expr x);

/// Rounds a float down. The sign of a zero may be lost.
Expr floor(Expr x, const Site &site);

/// The bits of `floor(x)` plus the rounder.
Expr floorToBits(Expr x, const Site &site);

/// Applies `emit` to parts of the vectors that fit a register, and joins the
/// results.
Expr mapRegisters(llvm::ArrayRef<Expr> vectors, unsigned registerBits,
                  llvm::function_ref<Expr(llvm::ArrayRef<Expr>)> emit);

/// Calls an intrinsic of LLVM whose result has the type of `like`.
Expr callIntrinsic(const llvm::Twine &name, Expr like,
                   mlir::ValueRange operands);

/// The upper half of the unsigned product of 16-bit integers.
Expr multiplyHigh(Expr x, Expr factor, const Site &site);

/// The signed product of 16-bit integers, divided by 2^15 and rounded to the
/// nearest integer. This needs an x86 vector, and SSSE3.
Expr multiplyRounded(Expr x, Expr factor, const Site &site);

/// `1 / x` in float32 or float64, with a relative error of at most 2^-`bits`.
/// That can be all but the last bit. A GPU takes a subnormal `x` for zero, and
/// gives zero for a subnormal result.
Expr getReciprocal(Expr x, unsigned bits, const Site &site);

} // namespace subfloor

#endif // SUBFLOOR_LIB_DIVISION_INSTRUCTIONS_H
