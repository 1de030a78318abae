//===- AVX512.h - Instructions that no upstream op has ----------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_DIVISION_AVX512_H
#define SUBFLOOR_LIB_DIVISION_AVX512_H

#include "Arithmetic.h"

namespace subfloor::avx512 {

/// Whether `x` is a vector of whole 512-bit registers, as these all need.
bool canTake(Expr x, const Site &site);

/// How one instruction rounds. The values are those of its immediate operand.
enum class Round { ToNearest = 8, Down };

Expr add(Expr x, Expr y, Round round);
Expr multiplyAdd(Expr x, Expr y, Expr addend, Round round);

/// Converts a float to an integer of the same width. Unlike upstream's
/// conversion, this is never poison. It gives MIN, or all ones without a sign,
/// for a value that does not fit.
Expr toInteger(Expr x, bool isSigned, Round round);

/// For each byte, the entry of a table of 128 that its low 7 bits index.
Expr lookUp(Expr indices, llvm::function_ref<uint8_t(unsigned)> getEntry);

} // namespace subfloor::avx512

#endif // SUBFLOOR_LIB_DIVISION_AVX512_H
