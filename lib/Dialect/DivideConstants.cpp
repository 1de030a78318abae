//===- DivideConstants.cpp - The folder's arithmetic ----------------------===//
//
// This follows the definitions, where the code generators take short cuts; the
// agreement tests hold the two together.
//
//===----------------------------------------------------------------------===//

#include "DivideConstants.h"

#include "subfloor/Support/BFloat16.h"
#include "llvm/ADT/bit.h"

#include <cmath>

using namespace mlir;
using namespace subfloor;

namespace {
enum class BFloat16 : uint16_t {};
} // namespace

template <typename T>
static std::enable_if_t<std::is_integral_v<T>, T> divide(T a, T b) {
  if (b == 0)
    return 0;
  if constexpr (std::is_signed_v<T>) {
    // On magnitudes, so that `MIN // -1` needs no case of its own, and with
    // masks, as a branch on the signs would be unpredictable.
    using Unsigned = std::make_unsigned_t<T>;
    auto negateIf = [](bool condition, Unsigned x) -> Unsigned {
      return (x ^ -Unsigned{condition}) + condition;
    };
    Unsigned n = negateIf(a < 0, a), d = negateIf(b < 0, b);
    bool isNegative = (a ^ b) < 0;
    return static_cast<T>(
        negateIf(isNegative, n / d + (isNegative & (n % d != 0))));
  }
  return a / b;
}

template <typename T>
static T divideFloats(T a, T b) {
  if (b == 0)
    return a / b;
  T remainder = std::fmod(a, b);
  T quotient = (a - remainder) / b;
  if (remainder != 0 && (b < 0) != (remainder < 0))
    quotient -= 1;
  if (quotient == 0)
    return std::copysign(T(0), a / b);
  T floor = std::floor(quotient);
  return quotient - floor > T(0.5) ? floor + 1 : floor;
}

static double divide(double a, double b) { return divideFloats(a, b); }

static float divide(float a, float b) { return divideFloats(a, b); }

static _Float16 divide(_Float16 a, _Float16 b) {
  return static_cast<_Float16>(divideFloats<float>(a, b));
}

static BFloat16 divide(BFloat16 a, BFloat16 b) {
  auto widen = [](BFloat16 value) {
    return llvm::bit_cast<float>(static_cast<uint32_t>(value) << 16);
  };
  return static_cast<BFloat16>(roundToBFloat16(divide(widen(a), widen(b))));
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

/// Fills `result` for the trailing dimensions `shape`, and returns its end.
template <typename T>
static char *divideAll(ArrayRef<int64_t> shape, const char *lhs,
                       const int64_t *lhsSteps, const char *rhs,
                       const int64_t *rhsSteps, char *result) {
  int64_t lhsStep = *lhsSteps, rhsStep = *rhsSteps;
  for (int64_t i = shape.front(); i > 0; --i, lhs += lhsStep, rhs += rhsStep) {
    if (shape.size() > 1) {
      result = divideAll<T>(shape.drop_front(), lhs, lhsSteps + 1, rhs,
                            rhsSteps + 1, result);
      continue;
    }
    // A resource need not be aligned.
    T a, b;
    std::memcpy(&a, lhs, sizeof(T));
    std::memcpy(&b, rhs, sizeof(T));
    T quotient = divide(a, b);
    std::memcpy(result, &quotient, sizeof(T));
    result += sizeof(T);
  }
  return result;
}

void subfloor::divideConstants(DType dtype, const ConstantData &lhs,
                               const ConstantData &rhs, ArrayRef<int64_t> shape,
                               char *result) {
  // Indexed by dtype, from int8 on.
  static constexpr std::array kDividers = {
      divideAll<int8_t>,   divideAll<int16_t>,  divideAll<int32_t>,
      divideAll<int64_t>,  divideAll<uint8_t>,  divideAll<uint16_t>,
      divideAll<uint32_t>, divideAll<uint64_t>, divideAll<_Float16>,
      divideAll<BFloat16>, divideAll<float>,    divideAll<double>};
  static constexpr int64_t kOneElement = 1;
  if (shape.empty())
    shape = kOneElement;
  int64_t bytes = getInfo(dtype).bytes;
  kDividers[llvm::to_underlying(dtype) - llvm::to_underlying(DType::Int8)](
      shape, lhs.bytes.data(), getSteps(lhs, shape.size(), bytes).data(),
      rhs.bytes.data(), getSteps(rhs, shape.size(), bytes).data(), result);
}
