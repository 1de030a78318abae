//===- DTypeInfo.h - Facts about each dtype ---------------------*- C++ -*-===//
//
// Shared by the compiler and the runtime, so it uses nothing of LLVM.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_SUPPORT_DTYPEINFO_H
#define SUBFLOOR_SUPPORT_DTYPEINFO_H

#include "subfloor-c/Runtime.h"

#include <iterator>

namespace subfloor {

enum class DTypeKind { Bool, Signed, Unsigned, Float, Complex };

struct DTypeInfo {
  const char *name;
  DTypeKind kind;
  unsigned bytes;
  /// The signless element type, in MLIR's syntax.
  const char *spelling;
  char npyLetter;
  uint8_t dlpackCode;

  constexpr unsigned getBitWidth() const {
    return kind == DTypeKind::Bool ? 1 : 8 * bytes;
  }
  /// A complex number has two parts, and anything else one.
  constexpr unsigned getPartBytes() const {
    return kind == DTypeKind::Complex ? bytes / 2 : bytes;
  }
  constexpr bool isInteger() const {
    return kind == DTypeKind::Signed || kind == DTypeKind::Unsigned;
  }
  constexpr bool isDivisible() const {
    return isInteger() || kind == DTypeKind::Float;
  }
  /// Whether `other` is this dtype, or differs from it only in sign.
  constexpr bool matchesSignless(const DTypeInfo &other) const {
    return isInteger() && other.isInteger() && bytes == other.bytes;
  }
};

inline constexpr DTypeInfo kDTypeInfos[] = {
#define SUBFLOOR_DTYPE(ID, NAME, KIND, BYTES, SPELLING, NPY, DLPACK, ...)      \
  {NAME, DTypeKind::KIND, BYTES, SPELLING, NPY, DLPACK},
#include "subfloor-c/DTypes.def"
};
inline constexpr unsigned kNumDTypes = std::size(kDTypeInfos);

constexpr const DTypeInfo &getInfo(SubfloorDType dtype) {
  return kDTypeInfos[dtype];
}

} // namespace subfloor

#endif // SUBFLOOR_SUPPORT_DTYPEINFO_H
