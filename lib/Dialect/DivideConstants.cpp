//===- DivideConstants.cpp - The folder's arithmetic ----------------------===//
//
// This follows the definitions, where the code generators take short cuts; the
// agreement tests hold the two together.
//
//===----------------------------------------------------------------------===//

#include "DivideConstants.h"

#include "subfloor/Support/BFloat16.h"
#include "subfloor/Support/FloatEnvironment.h"
#include "llvm/ADT/bit.h"

#include <cmath>

using namespace mlir;
using namespace subfloor;

namespace {
enum class BFloat16 : uint16_t {};

template <typename T>
struct Results {
  T quotient, remainder;
};
} // namespace

/// D7. This divides magnitudes, so that `MIN` by -1 needs no case of its own,
/// and uses masks, as a branch on the signs would be unpredictable.
template <Rounding Mode, typename T>
static Results<T> divideIntegers(T a, T b) {
  if (b == 0)
    return {0, 0};
  using Unsigned = std::make_unsigned_t<T>;
  auto negateIf = [](bool condition, Unsigned x) -> Unsigned {
    return (x ^ -Unsigned{condition}) + condition;
  };
  auto hasSign = [](T x) { return std::is_signed_v<T> && x < T{}; };
  Unsigned n = negateIf(hasSign(a), a), d = negateIf(hasSign(b), b);
  bool isNegative = hasSign(a ^ b);
  bool roundsAway =
      Mode != Rounding::Trunc && isNegative == (Mode == Rounding::Floor);
  Unsigned quotient = negateIf(isNegative, n / d + (roundsAway & (n % d != 0)));
  // In 64 bits without a sign, the product wraps and cannot overflow.
  uint64_t product = uint64_t{quotient} * static_cast<Unsigned>(b);
  return {static_cast<T>(quotient),
          static_cast<T>(static_cast<Unsigned>(a) - product)};
}

/// Python's `divmod`, which is NumPy's too.
template <typename T>
static Results<T> floorDivideFloats(T a, T b) {
  T remainder = std::fmod(a, b);
  if (b == 0)
    return {a / b, remainder};
  T quotient = (a - remainder) / b;
  if (remainder == 0) {
    remainder = std::copysign(T(0), b);
  } else if ((b < 0) != (remainder < 0)) {
    remainder += b;
    quotient -= 1;
  }
  if (quotient == 0)
    return {std::copysign(T(0), a / b), remainder};
  T floor = std::floor(quotient);
  return {quotient - floor > T(0.5) ? floor + 1 : floor, remainder};
}

/// D8.
template <Rounding Mode, typename T>
static Results<T> divideFloats(T a, T b) {
  if (Mode == Rounding::Ceil) {
    auto [quotient, remainder] = floorDivideFloats(-a, b);
    return {-quotient, -remainder};
  }
  if (Mode == Rounding::Trunc) {
    auto [quotient, remainder] = floorDivideFloats(std::abs(a), std::abs(b));
    return {std::copysign(quotient, a / b), std::copysign(remainder, a)};
  }
  return floorDivideFloats(a, b);
}

template <Rounding Mode, typename T>
static Results<T> divide(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return divideIntegers<Mode>(a, b);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    auto widen = [](BFloat16 value) {
      return llvm::bit_cast<float>(static_cast<uint32_t>(value) << 16);
    };
    auto [quotient, remainder] = divideFloats<Mode>(widen(a), widen(b));
    return {T{roundToBFloat16(quotient)}, T{roundToBFloat16(remainder)}};
  } else {
    using Wide = std::conditional_t<sizeof(T) == 8, double, float>;
    auto [quotient, remainder] = divideFloats<Mode, Wide>(a, b);
    return {static_cast<T>(quotient), static_cast<T>(remainder)};
  }
}

/// The steps in bytes through `data` when it is broadcast to rank `rank`.
static SmallVector<int64_t> getSteps(const ConstantData &data, size_t rank,
                                     int64_t elementBytes) {
  SmallVector<int64_t> steps(rank, 0);
  int64_t step = data.isSplat ? 0 : elementBytes;
  for (auto [extent, slot] :
       llvm::zip(llvm::reverse(data.type.getShape()), llvm::reverse(steps))) {
    slot = extent == 1 ? 0 : step;
    step *= extent;
  }
  return steps;
}

/// Divides along the trailing dimensions `shape`, and returns where the next
/// results go. A resource need not be aligned, so elements are copied.
template <Rounding Mode, typename T>
static Results<char *>
divideAll(ArrayRef<int64_t> shape, const char *lhs, const int64_t *lhsSteps,
          const char *rhs, const int64_t *rhsSteps, Results<char *> outputs) {
  int64_t lhsStep = *lhsSteps, rhsStep = *rhsSteps;
  if (shape.size() > 1) {
    for (int64_t i = 0; i < shape.front(); ++i)
      outputs = divideAll<Mode, T>(shape.drop_front(), lhs + i * lhsStep,
                                   lhsSteps + 1, rhs + i * rhsStep,
                                   rhsSteps + 1, outputs);
    return outputs;
  }
  // A loop for each result leaves out the work on the other.
  auto fill = [=, count = shape.front()](char *output, auto choose) {
    for (int64_t i = 0; output && i < count; ++i, output += sizeof(T)) {
      T a, b;
      std::memcpy(&a, lhs + i * lhsStep, sizeof(T));
      std::memcpy(&b, rhs + i * rhsStep, sizeof(T));
      T value = choose(divide<Mode>(a, b));
      std::memcpy(output, &value, sizeof(T));
    }
    return output;
  };
  return {fill(outputs.quotient, [](Results<T> x) { return x.quotient; }),
          fill(outputs.remainder, [](Results<T> x) { return x.remainder; })};
}

using Divider = decltype(&divideAll<Rounding::Floor, int>);

template <SubfloorDType DType, typename T>
static Divider getDivider(Rounding rounding) {
  if constexpr (getInfo(DType).isDivisible()) {
    switch (rounding) {
    case Rounding::Floor:
      return divideAll<Rounding::Floor, T>;
    case Rounding::Trunc:
      return divideAll<Rounding::Trunc, T>;
    case Rounding::Ceil:
      return divideAll<Rounding::Ceil, T>;
    }
  }
  llvm_unreachable("the verifier refuses this division");
}

void subfloor::divideConstants(DType dtype, Rounding rounding,
                               const ConstantData &lhs, const ConstantData &rhs,
                               ArrayRef<int64_t> shape, char *quotients,
                               char *remainders) {
  static constexpr std::array kDividers = {
#define SUBFLOOR_DTYPE(ID, NAME, KIND, BYTES, SPELLING, NPY, DLPACK, CLASS,    \
                       FORMAT, TYPE)                                           \
  getDivider<SUBFLOOR_##ID, TYPE>,
#include "subfloor-c/DTypes.def"
  };
  static constexpr int64_t kOneElement = 1;
  if (shape.empty())
    shape = kOneElement;
  int64_t bytes = getInfo(dtype).bytes;
  DefaultFloatEnvironment environment;
  kDividers[llvm::to_underlying(dtype)](rounding)(
      shape, lhs.bytes.data(), getSteps(lhs, shape.size(), bytes).data(),
      rhs.bytes.data(), getSteps(rhs, shape.size(), bytes).data(),
      {quotients, remainders});
}
