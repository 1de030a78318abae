//===- BFloat16.h - Rounding to bfloat16 ------------------------*- C++ -*-===//

#ifndef SUBFLOOR_SUPPORT_BFLOAT16_H
#define SUBFLOOR_SUPPORT_BFLOAT16_H

#include <cmath>
#include <cstdint>

namespace subfloor {

/// The bits of the nearest bfloat16, with ties to even.
inline uint16_t roundToBFloat16(float value) {
  if (std::isnan(value))
    return 0x7FC0;
  auto bits = __builtin_bit_cast(uint32_t, value);
  return (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

} // namespace subfloor

#endif // SUBFLOOR_SUPPORT_BFLOAT16_H
