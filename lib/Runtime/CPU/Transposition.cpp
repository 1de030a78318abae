//===- Transposition.cpp - Tiles of transposed inputs ---------------------===//

#include "Transposition.h"

#include "subfloor/Runtime/ABI.h"

#include <algorithm>
#include <cstring>
#include <utility>

using namespace subfloor;
using namespace subfloor::runtime;

/// A register that every CPU has.
constexpr int kVectorBytes = 16;
using Vector = uint8_t __attribute__((vector_size(kVectorBytes)));

/// Takes elements from `a` and `b` in turn, starting at byte `First` of each.
template <int Bytes, int First, int... I>
static Vector interleave(Vector a, Vector b, std::integer_sequence<int, I...>) {
  return __builtin_shufflevector(a, b,
                                 (I / Bytes % 2 * kVectorBytes + First +
                                  I / Bytes / 2 * Bytes + I % Bytes)...);
}

/// Turns around a square whose side is one vector. Each round rotates the bits
/// of an element's row and column by one, until the two have changed places.
template <int Bytes>
static void transposeSquare(Strided to, Strided from) {
  constexpr int kSide = kVectorBytes / Bytes;
  constexpr auto kBytes = std::make_integer_sequence<int, kVectorBytes>();
  Vector square[kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i)
    std::memcpy(&square[i], from.data + i * from.stride, kVectorBytes);
  if constexpr (kSide > 1) {
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz(kSide); ++round) {
      Vector next[kSide];
#pragma GCC unroll 8
      for (int i = 0; i < kSide / 2; ++i) {
        Vector a = square[i], b = square[i + kSide / 2];
        next[2 * i] = interleave<Bytes, 0>(a, b, kBytes);
        next[2 * i + 1] = interleave<Bytes, kVectorBytes / 2>(a, b, kBytes);
      }
      std::memcpy(square, next, sizeof(square));
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i)
    std::memcpy(to.data + i * to.stride, &square[i], kVectorBytes);
}

template <int Bytes>
static void transposeTile(Strided to, Strided from, int64_t columns,
                          int64_t rows) {
  constexpr int64_t kSide = kVectorBytes / Bytes, kPrefetchColumns = 16;
  if (columns < kSide || rows < kSide) {
    for (int64_t row = 0; row < rows; ++row)
      copyRuns({to.data + row * to.stride, Bytes},
               {from.data + row * Bytes, from.stride}, Bytes, columns);
    return;
  }
  // The last square in each direction may overlap the one before.
  for (int64_t left = 0; left < columns; left += kSide) {
    int64_t column = std::min(left, columns - kSide);
    char *source = from.data + column * from.stride;
    for (int64_t ahead = 0; ahead < kSide; ++ahead)
      for (int64_t line = 0; line < rows * Bytes; line += kCacheLine)
        __builtin_prefetch(source + (kPrefetchColumns + ahead) * from.stride +
                           line);
    for (int64_t top = 0; top < rows; top += kSide) {
      int64_t row = std::min(top, rows - kSide);
      transposeSquare<Bytes>(
          {to.data + row * to.stride + column * Bytes, to.stride},
          {source + row * Bytes, from.stride});
    }
  }
}

void runtime::transpose(Strided toRows, Strided fromColumns,
                        int64_t elementBytes, int64_t columns, int64_t rows) {
  static constexpr decltype(&transposeTile<1>) kTransposers[] = {
      transposeTile<1>, transposeTile<2>, transposeTile<4>, transposeTile<8>,
      transposeTile<16>};
  kTransposers[__builtin_ctzll(elementBytes)](toRows, fromColumns, columns,
                                              rows);
}
