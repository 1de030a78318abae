//===- Shuffle.cpp - Gathering by byte shuffles ---------------------------===//

#include "Shuffle.h"

#include "subfloor/Runtime/ABI.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

using namespace subfloor::runtime;

/// A window has 16 bytes at least, and four vectors at most, so that a byte can
/// index it.
constexpr int64_t kLeastWindow = 16, kMaxWindowVectors = 4;

/// The loops for any instruction set. `Isa::pick<Window>(to, window, indices)`
/// stores the vector that `indices` select from the bytes at `window`.
template <typename Isa, int Window>
[[gnu::always_inline]] inline void Shuffle::run(const Job &job) const {
  constexpr int64_t kWidth = Isa::kWidth;
  // The stores below could alias anything, so these are read just once.
  char *const buffer = job.buffer;
  const char *const data = job.data;
  const int64_t ahead = job.ahead, size = cellBytes, stride = cellStride;
  const uint8_t *const indices = table.data();
  const int64_t bufferStep = period * kWidth, dataStep = periodStride;

  // Near an end of the line, a window moves in and its indices make up for it.
  int64_t first = 0, end = job.numVectors;
  for (bool atFront : {true, false}) {
    for (; first < end; atFront ? ++first : --end) {
      int64_t at = (atFront ? first : end - 1) * kWidth;
      int64_t offset = job.offset + at / size * stride;
      int64_t inside = std::clamp(offset, firstWindow, lastWindow);
      if (inside == offset)
        break;
      typename Isa::Indices moved;
      std::memcpy(&moved, indices + at % size, kWidth);
      moved += static_cast<uint8_t>(offset - inside);
      Isa::template pick<Window>(buffer + at, data + inside, moved);
    }
  }

  // Vectors that are a period apart have the same indices, which are loaded
  // once for all of them.
  const int64_t phaseStep = kWidth % size, offsetStep = kWidth / size * stride;
  int64_t phase = first * kWidth % size;
  int64_t offset = job.offset + first * kWidth / size * stride;
  char *const bufferEnd = buffer + end * kWidth;
  for (int64_t i = first, last = std::min(first + period, end); i < last; ++i) {
    typename Isa::Indices shared;
    std::memcpy(&shared, indices + phase, kWidth);
    const char *window = data + offset;
    for (char *to = buffer + i * kWidth; to < bufferEnd;
         to += bufferStep, window += dataStep) {
      if (__builtin_expect(ahead != 0, false))
        for (unsigned line = 0; line < Window; line += kCacheLine)
          __builtin_prefetch(window + ahead + line, /*rw=*/0, /*locality=*/2);
      Isa::template pick<Window>(to, window, shared);
    }
    bool wraps = phase >= size - phaseStep;
    phase += wraps ? phaseStep - size : phaseStep;
    offset += wraps ? offsetStep + stride : offsetStep;
  }
}

#if defined(__x86_64__)

struct Shuffle::Wide {
  static constexpr int64_t kWidth = 64;
  using Indices = uint8_t __attribute__((vector_size(kWidth)));

  template <int Window>
  [[gnu::target("avx512bw,avx512vbmi")]] static void
  pick(char *to, const char *window, const Indices &indices) {
    auto index = reinterpret_cast<__m512i>(indices);
    __m512i parts[kMaxWindowVectors] = {};
    std::memcpy(parts, window, Window);
    __m512i result = Window <= kWidth
                         ? _mm512_maskz_permutexvar_epi8(~0ULL, index, parts[0])
                         : _mm512_permutex2var_epi8(parts[0], index, parts[1]);
    if constexpr (Window > 2 * kWidth)
      result = _mm512_mask_blend_epi8(
          _mm512_movepi8_mask(index), result,
          _mm512_permutex2var_epi8(parts[2], index, parts[3]));
    _mm512_storeu_si512(to, result);
  }

  template <int Window>
  [[gnu::target("avx512bw,avx512vbmi"), gnu::flatten]] static void
  run(const Shuffle &shuffle, const Job &job) {
    shuffle.run<Wide, Window>(job);
  }
};

struct Shuffle::Narrow {
  static constexpr int64_t kWidth = 16;
  using Indices = uint8_t __attribute__((vector_size(kWidth)));

  template <int Window>
  [[gnu::target("ssse3")]] static void pick(char *to, const char *window,
                                            const Indices &indices) {
    __m128i result = _mm_setzero_si128();
#pragma GCC unroll 4
    for (int start = 0; start < Window; start += kWidth) {
      auto index =
          reinterpret_cast<__m128i>(indices - static_cast<uint8_t>(start));
      // An index into another part gets its top bit set, which picks a zero.
      if (Window > kWidth)
        index = _mm_adds_epu8(index, _mm_set1_epi8(0x70));
      __m128i part =
          _mm_loadu_si128(reinterpret_cast<const __m128i *>(window + start));
      result = _mm_or_si128(result, _mm_shuffle_epi8(part, index));
    }
    _mm_storeu_si128(reinterpret_cast<__m128i *>(to), result);
  }

  template <int Window>
  [[gnu::target("ssse3"), gnu::flatten]] static void run(const Shuffle &shuffle,
                                                         const Job &job) {
    shuffle.run<Narrow, Window>(job);
  }
};

#elif defined(__aarch64__)

struct Shuffle::Narrow {
  static constexpr int64_t kWidth = 16;
  using Indices = uint8x16_t;

  template <int Window>
  static void pick(char *to, const char *window, const Indices &indices) {
    const auto *bytes = reinterpret_cast<const uint8_t *>(window);
    auto *result = reinterpret_cast<uint8_t *>(to);
    if constexpr (Window == kWidth)
      vst1q_u8(result, vqtbl1q_u8(vld1q_u8(bytes), indices));
    else if constexpr (Window == 2 * kWidth)
      vst1q_u8(result, vqtbl2q_u8(vld1q_u8_x2(bytes), indices));
    else
      vst1q_u8(result, vqtbl4q_u8(vld1q_u8_x4(bytes), indices));
  }

  template <int Window>
  static void run(const Shuffle &shuffle, const Job &job) {
    shuffle.run<Narrow, Window>(job);
  }
};

#endif

template <typename Isa, int Window>
Shuffle::Loop Shuffle::getLoop(int64_t window) {
  if constexpr (Window < kMaxWindowVectors * Isa::kWidth)
    if (window > Window)
      return getLoop<Isa, 2 * Window>(window);
  return Isa::template run<Window>;
}

int64_t Shuffle::getWidestVector() {
#if defined(__x86_64__)
  static const int64_t width = [] {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx512vbmi") ? Wide::kWidth
           : __builtin_cpu_supports("ssse3")    ? Narrow::kWidth
                                                : 0;
  }();
  return width;
#else
  return Narrow::kWidth;
#endif
}

/// Continues the first `known` indices up to `total`, adding `stride` each time
/// that they repeat.
static void extendTable(uint8_t *table, int64_t known, int64_t total,
                        int64_t stride) {
  using Indices = uint8_t __attribute__((vector_size(16)));
  for (; known < total; known *= 2, stride *= 2) {
    auto increment = static_cast<uint8_t>(stride);
    int64_t count = std::min(known, total - known), i = 0;
    for (Indices indices; i + 16 <= count; i += 16) {
      std::memcpy(&indices, table + i, sizeof(indices));
      indices += increment;
      std::memcpy(table + known + i, &indices, sizeof(indices));
    }
    for (; i < count; ++i)
      table[known + i] = table[i] + increment;
  }
}

std::optional<Shuffle> Shuffle::plan(const Line &line, int64_t width) {
  if (width == 0)
    return std::nullopt;
  // The bytes of a cell, as offsets from its first element.
  int64_t cellBegin = 0, cellReach = line.elementBytes;
  for (unsigned dim = 0; dim < line.cellRank; ++dim) {
    int64_t reach = line.strides[dim] * (line.sizes[dim] - 1);
    cellBegin += std::min<int64_t>(reach, 0);
    cellReach += std::abs(reach);
  }
  // A window holds all the cells that a vector can touch. With two at least,
  // no gap in the line is wide enough to hide an unmapped page.
  int64_t cellBytes = line.getCellBytes(), stride = line.getCellStride();
  int64_t common = std::gcd(cellBytes, width), lastPhase = cellBytes - common;
  int64_t moreCells = std::max<int64_t>((lastPhase + width - 1) / cellBytes, 1);
  int64_t reach = cellReach + moreCells * std::abs(stride);
  if (reach > kMaxWindowVectors * width)
    return std::nullopt;
  int64_t window = kLeastWindow;
  while (window < reach)
    window *= 2;
  int64_t lineReach = stride * (line.getNumCells() - 1);
  int64_t slack = cellReach + std::abs(lineReach) - window;
  if (slack < 0)
    return std::nullopt;

  Shuffle shuffle;
  shuffle.loop = getLoop<Narrow, kLeastWindow>(window);
#ifdef __x86_64__
  if (width == Wide::kWidth)
    shuffle.loop = getLoop<Wide, kLeastWindow>(window);
#endif
  shuffle.width = width;
  shuffle.cellBytes = cellBytes;
  shuffle.cellStride = stride;
  shuffle.period = cellBytes / common;
  shuffle.periodStride = width / common * stride;
  shuffle.firstWindow = cellBegin + std::min<int64_t>(lineReach, 0);
  shuffle.lastWindow = shuffle.firstWindow + slack;

  shuffle.windowOffset = cellBegin + std::min<int64_t>(moreCells * stride, 0);
  shuffle.table.resize(cellBytes + width);
  uint8_t *table = shuffle.table.data();
  std::iota(table, table + line.elementBytes,
            static_cast<uint8_t>(-shuffle.windowOffset));
  for (unsigned dim = 0; dim <= line.cellRank; ++dim)
    extendTable(table, line.getDenseStride(dim),
                dim < line.cellRank ? line.getDenseStride(dim + 1)
                                    : cellBytes + width,
                line.strides[dim]);
  return shuffle;
}

void Shuffle::gather(char *buffer, const char *data, int64_t first,
                     int64_t count, bool prefetchesNext) const {
  int64_t numVectors =
      (count * cellBytes + width - 1) >> __builtin_ctzll(width);
  loop(*this, {buffer, data, first * cellStride + windowOffset, numVectors,
               prefetchesNext ? count * cellStride : 0});
}
