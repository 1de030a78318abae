//===- Native.cpp - The roof, and a timing loop free of Python ------------===//

#include "subfloor-c/Runtime.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace {

#if defined(__AVX512F__)
constexpr size_t vectorBytes = 64;
#elif defined(__AVX__)
constexpr size_t vectorBytes = 32;
#else
constexpr size_t vectorBytes = 16;
#endif
using Vector = long long __attribute__((vector_size(vectorBytes)));

enum class Store : int { Ordinary, NonTemporal, LibC };

} // namespace

template <Store Kind>
static void storeVector(char *address, Vector value) {
  auto *target = reinterpret_cast<Vector *>(address);
  if constexpr (Kind == Store::NonTemporal) {
#if defined(__AVX512F__)
    return _mm512_stream_si512(target, value);
#elif defined(__AVX__)
    return _mm256_stream_si256(target, value);
#elif defined(__x86_64__)
    return _mm_stream_si128(target, value);
#endif
  }
  *target = value;
}

template <Store Kind, int NumInputs>
static void xorBytes(const char *const *inputs, char *out, size_t begin,
                     size_t end) {
  // Copies, because the stores might otherwise change the pointers.
  const char *sources[] = {inputs[0], inputs[1]};
  size_t i = begin;
#pragma GCC unroll 4
  for (; i + vectorBytes <= end; i += vectorBytes) {
    Vector value = Vector{} + 7;
    for (int input = 0; input < NumInputs; ++input) {
      Vector loaded;
      std::memcpy(&loaded, sources[input] + i, vectorBytes);
      value ^= loaded;
    }
    storeVector<Kind>(out + i, value);
  }
  if (i < end)
    std::memset(out + i, 7, end - i);
#ifdef __x86_64__
  if constexpr (Kind == Store::NonTemporal)
    _mm_sfence();
#endif
}

template <int NumInputs>
static void moveBytes(Store store, const char *const *inputs, char *out,
                      size_t begin, size_t end) {
  if (store == Store::NonTemporal)
    xorBytes<Store::NonTemporal, NumInputs>(inputs, out, begin, end);
  else if (store == Store::LibC && NumInputs == 0)
    std::memset(out + begin, 7, end - begin);
  else if (store == Store::LibC && NumInputs == 1)
    std::memcpy(out + begin, inputs[0] + begin, end - begin);
  else
    xorBytes<Store::Ordinary, NumInputs>(inputs, out, begin, end);
}

template <typename Call>
static double timeCalls(size_t count, Call call) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  for (size_t i = 0; i < count; ++i)
    call();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// The seconds that `count` passes take to read `bytes` from each input that is
/// not null, and to write as many to `out`, which starts on a cache line.
extern "C" double timeRoof(Store store, int numThreads, const char *first,
                           const char *second, char *out, size_t bytes,
                           size_t count) {
  const char *inputs[] = {first, second};
  constexpr std::array kernels = {moveBytes<0>, moveBytes<1>, moveBytes<2>};
  auto *move = kernels[(first != nullptr) + (second != nullptr)];
  if (numThreads == 1)
    return timeCalls(count, [&] { move(store, inputs, out, 0, bytes); });

  size_t share = (bytes / numThreads / 64 + 1) * 64;
  return timeCalls(count, [&] {
#pragma omp parallel for num_threads(numThreads)
    for (int thread = 0; thread < numThreads; ++thread)
      move(store, inputs, out, std::min(bytes, thread * share),
           std::min(bytes, (thread + 1) * share));
  });
}

/// The seconds that `count` calls take, or -1 if one of them fails.
extern "C" double timeEntry(SubfloorEntry entry, int numThreads,
                            const SubfloorTensor *arguments,
                            SubfloorTensor *results, size_t count) {
  SubfloorContext context = {};
  context.numThreads = numThreads;
  bool failed = false;
  double seconds = timeCalls(count, [&] {
    failed |= entry(&context, arguments, results) != SUBFLOOR_OK;
  });
  return failed ? -1 : seconds;
}
