//===- Extent.h - An integer that may be unknown ----------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SHAPES_EXTENT_H
#define SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SHAPES_EXTENT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/MathExtras.h"

namespace subfloor::paddle {

/// An extent, or a number that one is computed from. A result is unknown if an
/// operand is, if it overflows, or if the divisor is not positive. So a formula
/// is safe whatever numbers a file holds.
class Extent {
public:
  Extent() = default;
  Extent(int64_t value) : value(value) {}

  bool isKnown() const { return value != kUnknown; }
  /// `ShapedType::kDynamic` if it is unknown.
  int64_t get() const { return value; }
  Extent orElse(Extent other) const { return isKnown() ? *this : other; }

  /// A comparison holds only if both sides are known.
  friend bool operator==(Extent a, Extent b) {
    return a.isKnown() && a.value == b.value;
  }
  friend bool operator<(Extent a, Extent b) {
    return a.isKnown() && a.value < b.value;
  }
  friend bool operator>(Extent a, Extent b) { return b < a; }
  friend bool differ(Extent a, Extent b) { return a < b || b < a; }

  friend Extent operator+(Extent a, Extent b) {
    return apply(a, b, llvm::checkedAdd<int64_t>);
  }
  friend Extent operator-(Extent a, Extent b) {
    return apply(a, b, llvm::checkedSub<int64_t>);
  }
  friend Extent operator*(Extent a, Extent b) {
    return apply(a, b, llvm::checkedMul<int64_t>);
  }
  /// Rounds down.
  friend Extent operator/(Extent a, Extent b) {
    return a.isKnown() && b > 0 ? llvm::divideFloorSigned(a.value, b.value)
                                : Extent();
  }
  friend Extent divideUp(Extent a, Extent b) { return 0 - (0 - a) / b; }
  friend Extent divideExactly(Extent a, Extent b) {
    return a / b * b == a ? a / b : Extent();
  }
  friend Extent max(Extent a, Extent b) {
    return a.isKnown() && b.isKnown() ? std::max(a.value, b.value) : Extent();
  }
  friend Extent min(Extent a, Extent b) { return std::min(a.value, b.value); }

private:
  static constexpr int64_t kUnknown = INT64_MIN;

  static Extent apply(Extent a, Extent b,
                      std::optional<int64_t> (*checked)(int64_t, int64_t)) {
    return a.isKnown() && b.isKnown()
               ? checked(a.value, b.value).value_or(kUnknown)
               : kUnknown;
  }

  int64_t value = kUnknown;
};

using Dims = llvm::SmallVector<Extent>;

inline Extent getProduct(llvm::ArrayRef<Extent> dims) {
  Extent product = 1;
  for (Extent extent : dims)
    product = product * extent;
  return product;
}

inline Dims getAllAxes(const Dims &dims) {
  return llvm::to_vector_of<Extent>(llvm::seq<int64_t>(dims.size()));
}

inline Dims concatenate(llvm::ArrayRef<Extent> first,
                        llvm::ArrayRef<Extent> second) {
  Dims dims(first);
  dims.append(second.begin(), second.end());
  return dims;
}

} // namespace subfloor::paddle

#endif // SUBFLOOR_LIB_CONVERSION_PADDLETOSUBFLOOR_SHAPES_EXTENT_H
