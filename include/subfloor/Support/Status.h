//===- Status.h - The kinds of run-time error -------------------*- C++ -*-===//

#ifndef SUBFLOOR_SUPPORT_STATUS_H
#define SUBFLOOR_SUPPORT_STATUS_H

#include "subfloor-c/Runtime.h"

#include <string>
#include <string_view>

namespace subfloor {

/// Indexed by SubfloorStatus.
inline constexpr std::string_view kStatusNames[] = {
    "ok",
    "division by zero",
    "shape mismatch",
    "bad extent",
    "value does not fit",
    "out of memory",
    "dtype mismatch",
    "assertion failed",
    "device error",
    "recursion too deep",
    "interrupted",
    "unsupported CPU",
};

inline std::string formatError(SubfloorStatus status, std::string_view detail) {
  return std::string(kStatusNames[status]).append(": ").append(detail);
}

/// Spells a shape as "[2, ?, 3]"; the most negative extent is unknown.
inline std::string formatShape(const int64_t *shape, size_t rank) {
  std::string text = "[";
  for (size_t i = 0; i < rank; ++i) {
    text += i ? ", " : "";
    text += shape[i] == INT64_MIN ? "?" : std::to_string(shape[i]);
  }
  return text + "]";
}

} // namespace subfloor

#endif // SUBFLOOR_SUPPORT_STATUS_H
