//===- Arithmetic.h - The ways to divide ------------------------*- C++ -*-===//
//
// None of these traps or yields poison on any values. They emit everything in
// one place; the pass then moves what depends on a prepared divisor alone, and
// erases what is not used.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_DIVISION_ARITHMETIC_H
#define SUBFLOOR_LIB_DIVISION_ARITHMETIC_H

#include "subfloor/Dialect/DType.h"
#include "subfloor/Division/Target.h"
#include "subfloor/Exec/Expr.h"

namespace subfloor {

/// Where a division stands, which decides the ops that its expansion may use.
struct Site {
  enum class Form {
    /// A scalar that will stay one.
    Scalar,
    /// Only elementwise ops will do, because the operands will be vectorised
    /// later, or nothing is known of the target's vectors.
    Elementwise,
    /// A vector of one dimension, whose length is a power of two. Shuffles and
    /// the target's intrinsics are allowed.
    Vector,
  };

  DivisionTarget target;
  Form form;
  /// Whether work on the divisor alone is free, as it will be hoisted.
  bool isPrepared;

  bool isVector() const { return form == Form::Vector; }
};

struct Division {
  Rounding rounding;
  bool isSigned, zeroGivesZero, needsRemainder;
  /// The least and the greatest integer dividend, if those are known.
  std::optional<llvm::ArrayRef<int64_t>> dividendRange;

  /// For integers without a sign, truncating is flooring.
  bool isFloored() const {
    return rounding == Rounding::Floor ||
           (rounding == Rounding::Trunc && !isSigned);
  }
};

struct QuotientAndRemainder {
  Expr quotient, remainder;
};

/// The rules D7 and D8. `b` has the type of `a`, or is a prepared scalar.
QuotientAndRemainder divideIntegers(Expr a, Expr b, Division division,
                                    const Site &site);
QuotientAndRemainder divideFloats(Expr a, Expr b, Division division,
                                  const Site &site);

/// Derives the results of another rounding from those of an integer division
/// that was floored.
QuotientAndRemainder roundAgain(QuotientAndRemainder floored, Expr a, Expr b,
                                Division division);

/// Whether the processor's own instruction is the best way to divide integers.
bool prefersIntegerDivider(unsigned width, const Site &site);

/// Floored divisions of integers. A zero divisor gives arbitrary results.
QuotientAndRemainder divideAsFloats(Expr a, Expr b, bool isSigned,
                                    const Site &site);
Expr divideByMultiplier(Expr a, Expr b, bool isSigned, const Site &site);

/// A method for x86 vectors of 32 and 64 bits, and whether it is the quickest
/// for these operands. Signed ones may have any rounding.
bool suitsTwoSteps(Expr a, Expr b, bool isSigned, const Site &site);
QuotientAndRemainder divideInTwoSteps(Expr a, Expr b, Division division,
                                      const Site &site);
/// Most 64-bit data is small. This tests a vector for that, and needs FMA.
QuotientAndRemainder
divideQuicklyIfSmall(Expr a, Expr b, bool isSigned, const Site &site,
                     llvm::function_ref<QuotientAndRemainder()> otherwise);
/// Both are unsigned, and a magnitude is at most 128.
Expr divideBytes(Expr n, Expr d, bool isMagnitude, const Site &site);
/// The floored quotient, if the target has a way that needs no magnitudes.
std::optional<Expr> divideSignedBytes(Expr a, Expr b, const Site &site);

/// Corrects a `guess` that is the floored quotient or one more, by the sign of
/// the signed remainder that it leaves.
QuotientAndRemainder stepDownToFloor(Expr guess, Expr remainder, Expr b);

/// The rounded quotient by `b`, which is the positive constant `d`, if knowing
/// that gives a shorter way.
std::optional<Expr> divideByConstant(Expr a, Expr b, int64_t d,
                                     Division division, const Site &site);

/// Rounds a signed quotient, given the floored division of unsigned integers.
Expr divideMagnitudes(Expr a, Expr b, Rounding rounding,
                      llvm::function_ref<Expr(Expr, Expr)> divide);

inline QuotientAndRemainder withRemainder(Expr quotient, Expr a, Expr b) {
  return {quotient, a - quotient * b};
}

/// Branches between two ways to the results.
inline QuotientAndRemainder
choose(Expr condition, bool needsRemainder,
       llvm::function_ref<QuotientAndRemainder()> ifTrue,
       llvm::function_ref<QuotientAndRemainder()> ifFalse) {
  auto list = [&](QuotientAndRemainder results) {
    llvm::SmallVector<mlir::Value, 2> values = {results.quotient,
                                                results.remainder};
    values.truncate(1 + needsRemainder);
    return values;
  };
  mlir::ValueRange values = condition.branch([&] { return list(ifTrue()); },
                                             [&] { return list(ifFalse()); });
  mlir::ImplicitLocOpBuilder &builder = condition.getBuilder();
  return {{builder, values.front()}, {builder, values.back()}};
}

/// `fmod` of two floats without a sign, whose rounded quotient is `ratio`. The
/// first is exact while the ratio is below 2^(p+2), for a significand of p
/// bits, and the second always.
Expr getShortRemainder(Expr dividend, Expr divisor, Expr ratio,
                       const Site &site);
Expr getLongRemainder(Expr dividend, Expr divisor);

} // namespace subfloor

#endif // SUBFLOOR_LIB_DIVISION_ARITHMETIC_H
