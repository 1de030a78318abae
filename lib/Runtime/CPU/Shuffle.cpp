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

/// A window has 1, 2 or 4 vectors, so a byte can index the largest.
constexpr int64_t kMaxWindowVectors = 4;

struct Shuffle::Job {
  char *buffer;
  const char *data;
  const uint8_t *table;
  const Step *steps;
  int64_t numSteps, firstWindow, lastWindow;
  /// How far ahead of a window to prefetch, or 0.
  int64_t ahead;
};

/// The loop for any instruction set. `Isa::pick<N>(to, window, indices, shift)`
/// stores a vector with the bytes at `indices + shift` in `N` vectors.
template <typename Isa, int N>
[[gnu::always_inline]] static inline void runSteps(Shuffle::Job job) {
  // Near an end of the line, the window moves in and the indices make up for
  // it.
  auto pickAtEnd = [&](int64_t i) __attribute__((always_inline)) {
    int64_t offset = job.steps[i].windowOffset;
    int64_t inside = std::clamp(offset, job.firstWindow, job.lastWindow);
    if (inside != offset)
      Isa::template pick<N>(job.buffer + i * Isa::kWidth, job.data + inside,
                            job.table + job.steps[i].phase,
                            static_cast<char>(offset - inside));
    return inside != offset;
  };
  int64_t first = 0, end = job.numSteps;
  while (first < end && pickAtEnd(first))
    ++first;
  while (first < end && pickAtEnd(end - 1))
    --end;

  auto pick = [&](int64_t i) __attribute__((always_inline)) {
    Isa::template pick<N>(job.buffer + i * Isa::kWidth,
                          job.data + job.steps[i].windowOffset,
                          job.table + job.steps[i].phase, /*shift=*/0);
  };
  for (; job.ahead && first < end; ++first) {
    const char *ahead = job.data + job.steps[first].windowOffset + job.ahead;
    for (unsigned line = 0; line < N * Isa::kWidth; line += kCacheLine)
      __builtin_prefetch(ahead + line, /*rw=*/0, /*locality=*/2);
    pick(first);
  }
#pragma GCC unroll 4
  for (int64_t i = first; i < end; ++i)
    pick(i);
}

namespace {

#if defined(__x86_64__)

struct Wide {
  static constexpr unsigned kWidth = 64;

  template <int N>
  [[gnu::target("avx512bw,avx512vbmi")]] static void
  pick(char *to, const char *window, const uint8_t *indices, char shift) {
    __m512i index =
        _mm512_add_epi8(_mm512_loadu_si512(indices), _mm512_set1_epi8(shift));
    __m512i parts[N];
    for (int i = 0; i < N; ++i)
      parts[i] = _mm512_loadu_si512(window + i * kWidth);
    __m512i result = _mm512_permutex2var_epi8(parts[0], index, parts[1 % N]);
    if constexpr (N == 1)
      result = _mm512_maskz_permutexvar_epi8(~0ULL, index, parts[0]);
    if constexpr (N == 4)
      result = _mm512_mask_blend_epi8(
          _mm512_movepi8_mask(index), result,
          _mm512_permutex2var_epi8(parts[2], index, parts[3]));
    _mm512_storeu_si512(to, result);
  }

  template <int N>
  [[gnu::target("avx512bw,avx512vbmi"), gnu::flatten]] static void
  run(const Shuffle::Job &job) {
    runSteps<Wide, N>(job);
  }
};

struct Narrow {
  static constexpr unsigned kWidth = 16;

  template <int N>
  [[gnu::target("ssse3")]] static void
  pick(char *to, const char *window, const uint8_t *indices, char shift) {
    __m128i index = _mm_loadu_si128(reinterpret_cast<const __m128i *>(indices));
    __m128i result = _mm_setzero_si128();
#pragma GCC unroll 4
    for (int i = 0; i < N; ++i) {
      __m128i own =
          _mm_add_epi8(index, _mm_set1_epi8(static_cast<char>(shift - 16 * i)));
      // An index into another part gets its top bit set, which picks a zero.
      if (N > 1)
        own = _mm_adds_epu8(own, _mm_set1_epi8(0x70));
      __m128i part =
          _mm_loadu_si128(reinterpret_cast<const __m128i *>(window) + i);
      result = _mm_or_si128(result, _mm_shuffle_epi8(part, own));
    }
    _mm_storeu_si128(reinterpret_cast<__m128i *>(to), result);
  }

  template <int N>
  [[gnu::target("ssse3"), gnu::flatten]] static void
  run(const Shuffle::Job &job) {
    runSteps<Narrow, N>(job);
  }
};

#elif defined(__aarch64__)

struct Narrow {
  static constexpr unsigned kWidth = 16;

  template <int N>
  static void pick(char *to, const char *window, const uint8_t *indices,
                   char shift) {
    uint8x16_t index = vaddq_u8(vld1q_u8(indices), vdupq_n_u8(shift));
    const auto *bytes = reinterpret_cast<const uint8_t *>(window);
    auto *result = reinterpret_cast<uint8_t *>(to);
    if constexpr (N == 1)
      vst1q_u8(result, vqtbl1q_u8(vld1q_u8(bytes), index));
    else if constexpr (N == 2)
      vst1q_u8(result, vqtbl2q_u8(vld1q_u8_x2(bytes), index));
    else
      vst1q_u8(result, vqtbl4q_u8(vld1q_u8_x4(bytes), index));
  }

  template <int N>
  static void run(const Shuffle::Job &job) {
    runSteps<Narrow, N>(job);
  }
};

#endif

} // namespace

template <typename Isa>
static auto getLoop(int64_t windowVectors) {
  return windowVectors == 1   ? Isa::template run<1>
         : windowVectors == 2 ? Isa::template run<2>
                              : Isa::template run<4>;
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

std::optional<Shuffle> Shuffle::plan(const Line &line, int64_t maxCells,
                                     int64_t width) {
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
  int64_t lastPhase = cellBytes - std::min(cellBytes & -cellBytes, width);
  int64_t moreCells = std::max<int64_t>((lastPhase + width - 1) / cellBytes, 1);
  int64_t windowVectors = 1;
  while (windowVectors <= kMaxWindowVectors &&
         windowVectors * width < cellReach + moreCells * std::abs(stride))
    windowVectors *= 2;
  int64_t lineReach = stride * (line.getNumCells() - 1);
  int64_t slack = cellReach + std::abs(lineReach) - windowVectors * width;
  if (windowVectors > kMaxWindowVectors || slack < 0)
    return std::nullopt;

  Shuffle shuffle;
  shuffle.loop = getLoop<Narrow>(windowVectors);
#ifdef __x86_64__
  if (width == Wide::kWidth)
    shuffle.loop = getLoop<Wide>(windowVectors);
#endif
  shuffle.width = width;
  shuffle.cellBytes = cellBytes;
  shuffle.cellStride = stride;
  shuffle.firstWindow = cellBegin + std::min<int64_t>(lineReach, 0);
  shuffle.lastWindow = shuffle.firstWindow + slack;

  int64_t offset = cellBegin + std::min<int64_t>(moreCells * stride, 0);
  shuffle.table.resize(cellBytes + width);
  uint8_t *table = shuffle.table.data();
  std::iota(table, table + line.elementBytes, static_cast<uint8_t>(-offset));
  for (unsigned dim = 0; dim <= line.cellRank; ++dim)
    extendTable(table, line.getDenseStride(dim),
                dim < line.cellRank ? line.getDenseStride(dim + 1)
                                    : cellBytes + width,
                line.strides[dim]);

  shuffle.steps.resize((maxCells * cellBytes + width - 1) / width);
  int64_t phase = 0, phaseStep = width % cellBytes,
          offsetStep = width / cellBytes * stride;
  for (Step &step : shuffle.steps) {
    step = {static_cast<int32_t>(offset), static_cast<int32_t>(phase)};
    bool wraps = phase >= cellBytes - phaseStep;
    phase += wraps ? phaseStep - cellBytes : phaseStep;
    offset += wraps ? offsetStep + stride : offsetStep;
  }
  return shuffle;
}

void Shuffle::gather(char *buffer, const char *data, int64_t first,
                     int64_t count, bool prefetchesNext) const {
  int64_t start = first * cellStride;
  int64_t numSteps = (count * cellBytes + width - 1) >> __builtin_ctzll(width);
  loop({buffer, data + start, table.data(), steps.data(), numSteps,
        firstWindow - start, lastWindow - start,
        prefetchesNext ? count * cellStride : 0});
}
