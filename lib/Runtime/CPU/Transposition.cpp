//===- Transposition.cpp - Tiles of transposed inputs ---------------------===//

#include "Transposition.h"

#include "subfloor/Runtime/ABI.h"

#include <algorithm>
#include <cstring>
#include <utility>

using namespace subfloor;
using namespace subfloor::runtime;

/// Every CPU can interleave elements within 16 bytes. A wider vector is several
/// such parts, each of which holds a row of a square of its own.
constexpr int kPartBytes = 16;

template <int Width>
using Vector [[gnu::vector_size(Width)]] = uint8_t;

/// In each part, takes elements from `a` and `b` in turn, from byte `First` on.
template <int Bytes, int First, typename V, int... I>
[[gnu::always_inline]] static inline void
interleave(V &result, const V &a, const V &b,
           std::integer_sequence<int, I...>) {
  result = __builtin_shufflevector(
      a, b,
      (I / Bytes % 2 * sizeof(V) + I / kPartBytes * kPartBytes + First +
       I % kPartBytes / Bytes / 2 * Bytes + I % Bytes)...);
}

/// Loads a part from each of several addresses, `stride` apart.
template <int Width, int... I>
[[gnu::always_inline]] static inline void
loadParts(Vector<Width> &result, const char *data, int64_t stride,
          std::integer_sequence<int, I...>) {
  if constexpr (Width == kPartBytes) {
    std::memcpy(&result, data, Width);
  } else {
    constexpr auto kHalf = std::make_integer_sequence<int, Width / 2>();
    Vector<Width / 2> low, high;
    loadParts<Width / 2>(low, data, stride, kHalf);
    loadParts<Width / 2>(high, data + Width / 2 / kPartBytes * stride, stride,
                         kHalf);
    result = __builtin_shufflevector(low, high, I...);
  }
}

/// Transposes the squares that lie side by side in one vector's columns. Each
/// round rotates the bits of an element's row and column by one, until the two
/// have changed places.
template <int Bytes, int Width>
[[gnu::always_inline]] static inline void transposeSquares(Strided to,
                                                           Strided from) {
  constexpr int kSide = kPartBytes / Bytes;
  constexpr auto kIndices = std::make_integer_sequence<int, Width>();
  Vector<Width> rows[kSide], next[kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i)
    loadParts<Width>(rows[i], from.data + i * from.stride, kSide * from.stride,
                     kIndices);
  if constexpr (kSide > 1) {
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz(kSide); ++round) {
#pragma GCC unroll 8
      for (int i = 0; i < kSide / 2; ++i) {
        interleave<Bytes, 0>(next[2 * i], rows[i], rows[i + kSide / 2],
                             kIndices);
        interleave<Bytes, kPartBytes / 2>(next[2 * i + 1], rows[i],
                                          rows[i + kSide / 2], kIndices);
      }
      std::memcpy(rows, next, sizeof(rows));
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i)
    std::memcpy(to.data + i * to.stride, &rows[i], Width);
}

/// The last squares in each direction may overlap those before.
template <int Bytes, int Width>
[[gnu::always_inline]] static inline void
transposeTile(Strided to, Strided from, int64_t columns, int64_t rows,
              bool prefetches) {
  constexpr int64_t kRows = kPartBytes / Bytes, kColumns = Width / Bytes;
  constexpr int64_t kAhead = std::max<int64_t>(kColumns, 16);
  for (int64_t left = 0; left < columns; left += kColumns) {
    int64_t column = std::min(left, columns - kColumns);
    char *source = from.data + column * from.stride;
    for (int64_t i = kAhead; prefetches && i < kAhead + kColumns; ++i)
      for (int64_t line = 0; line < rows * Bytes; line += kCacheLine)
        __builtin_prefetch(source + i * from.stride + line);
    for (int64_t top = 0; top < rows; top += kRows) {
      int64_t row = std::min(top, rows - kRows);
      transposeSquares<Bytes, Width>(
          {to.data + row * to.stride + column * Bytes, to.stride},
          {source + row * Bytes, from.stride});
    }
  }
}

#ifdef __x86_64__
template <int Bytes>
[[gnu::target("avx512bw")]] static void
transposeWide(Strided to, Strided from, int64_t columns, int64_t rows,
              bool prefetches) {
  transposeTile<Bytes, 64>(to, from, columns, rows, prefetches);
}
#endif

template <int Bytes>
static void transposeElements(Strided to, Strided from, int64_t columns,
                              int64_t rows, bool prefetches) {
  if (std::min(columns, rows) * Bytes < kPartBytes) {
    for (int64_t row = 0; row < rows; ++row)
      copyRuns({to.data + row * to.stride, Bytes},
               {from.data + row * Bytes, from.stride}, Bytes, columns);
    return;
  }
#ifdef __x86_64__
  if (columns * Bytes >= 64 && __builtin_cpu_supports("avx512bw"))
    return transposeWide<Bytes>(to, from, columns, rows, prefetches);
#endif
  transposeTile<Bytes, kPartBytes>(to, from, columns, rows, prefetches);
}

void runtime::transpose(Strided toRows, Strided fromColumns,
                        int64_t elementBytes, int64_t columns, int64_t rows,
                        bool prefetches) {
  static constexpr decltype(&transposeElements<1>) kTransposers[] = {
      transposeElements<1>, transposeElements<2>, transposeElements<4>,
      transposeElements<8>, transposeElements<16>};
  kTransposers[__builtin_ctzll(elementBytes)](toRows, fromColumns, columns,
                                              rows, prefetches);
}
