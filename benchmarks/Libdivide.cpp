//===- Libdivide.cpp - A peer for division by one divisor -----------------===//

#if defined(__AVX512F__)
#define LIBDIVIDE_AVX512
#elif defined(__AVX2__)
#define LIBDIVIDE_AVX2
#else
#define LIBDIVIDE_SSE2
#endif

#include <libdivide.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#ifndef ELEMENT
#define ELEMENT int32_t
#endif

using Element = ELEMENT;
using Register = LIBDIVIDE_VECTOR_TYPE;
using Lanes = Element __attribute__((vector_size(sizeof(Register))));

/// Floors by a positive divisor. `count` is a multiple of the lanes. libdivide
/// truncates, and flooring through its unsigned division is its quickest form.
extern "C" void divide(const Element *dividends, Element *out, int64_t divisor,
                       int64_t count) {
  libdivide::divider<std::make_unsigned_t<Element>> divider(divisor);
  for (int64_t i = 0; i < count; i += sizeof(Lanes) / sizeof(Element)) {
    Lanes a, sign = {};
    std::memcpy(&a, dividends + i, sizeof(a));
    if constexpr (std::is_signed_v<Element>)
      sign = a >> (8 * sizeof(Element) - 1);
    Register quotient = divider.divide(reinterpret_cast<Register>(a ^ sign));
    a = reinterpret_cast<Lanes>(quotient) ^ sign;
    std::memcpy(out + i, &a, sizeof(a));
  }
}
