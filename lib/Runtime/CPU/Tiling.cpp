//===- Tiling.cpp - Cutting a loop nest into runs -------------------------===//

#include "Tiling.h"

#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

using namespace subfloor::runtime;

/// Calling the kernel for each row this short would cost more than the work, so
/// several are passed together.
constexpr int64_t kShortRow = 48;

/// The size of the last-level cache. A launch that moves more bytes than this
/// evicts its own results, so it gains nothing by caching them.
static int64_t getCacheBytes() {
  // Many cores share a larger cache, so one launch cannot count on all of it.
  constexpr long kLargest = 32 << 20;
  static const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
  return bytes > 0 ? std::min(bytes, kLargest) : kLargest;
}

/// Whether the page of `address` has been touched before. If not, the system
/// will zero it through the cache, and stores that bypass the cache gain
/// nothing.
static bool isResident(char *address) {
  unsigned char status = 0;
  address -= reinterpret_cast<uintptr_t>(address) % sysconf(_SC_PAGESIZE);
  return mincore(address, 1, &status) != 0 || (status & 1);
}

/// Moves `count` elements between a buffer and `data + offsets[i]`. Prefetches
/// the next tile, `ahead` bytes on, so that it arrives while the kernel runs.
template <size_t Bytes, bool ToBuffer>
static void moveElements(char *buffer, char *data, const int64_t *offsets,
                         int64_t count, int64_t ahead) {
  auto move = [&](int64_t i) {
    if constexpr (ToBuffer)
      std::memcpy(buffer + i * Bytes, data + offsets[i], Bytes);
    else
      std::memcpy(data + offsets[i], buffer + i * Bytes, Bytes);
  };
  constexpr int64_t kGroup = Bytes < 4 ? 8 : 4;
  int64_t i = 0;
  for (; i + kGroup <= count; i += kGroup) {
    __builtin_prefetch(data + offsets[i] + ahead, /*rw=*/0, /*locality=*/2);
#pragma GCC unroll 8
    for (int64_t j = 0; j < kGroup; ++j)
      move(i + j);
  }
  for (; i < count; ++i)
    move(i);
}

template <bool ToBuffer>
static auto getMover(unsigned elementBytes) {
  static constexpr decltype(&moveElements<1, ToBuffer>) kMovers[] = {
      moveElements<1, ToBuffer>, moveElements<2, ToBuffer>,
      moveElements<4, ToBuffer>, moveElements<8, ToBuffer>,
      moveElements<16, ToBuffer>};
  return kMovers[__builtin_ctz(elementBytes)];
}

/// Repeats the first `filled` bytes of `buffer` up to `total`.
static void repeat(char *buffer, int64_t filled, int64_t total) {
  for (; filled < total; filled *= 2)
    std::memcpy(buffer + filled, buffer, std::min(filled, total - filled));
}

Tiling::Tiling(const KernelLayout &layout, const LoopNest &nest,
               HostKernel general, HostKernel uniform)
    : layout(layout), nest(nest) {
  int64_t shortRow = std::max<int64_t>(kShortRow, layout.lanes);
  while (splitDim + 1 < nest.rank &&
         nest.sizes[splitDim] * rowLength < shortRow)
    rowLength *= nest.sizes[splitDim++];

  for (unsigned i = 0; i < layout.numInputs; ++i)
    if (layout.kinds[i] == OperandKind::Divisor && !hasStrides(i, 0))
      uniform = nullptr;
  kernel = uniform ? uniform : general;

  int64_t numElements = nest.getNumElements();
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    bool isUniform = layout.isSingleElement(i) ||
                     (uniform && layout.kinds[i] == OperandKind::Divisor);
    steps[i] = isUniform ? 0 : layout.elementBytes[i];
    traffic += std::min(steps[i] * numElements, INT64_MAX / kMaxOperands);
    if (numElements > 1 && !hasStrides(i, steps[i]))
      addBuffer(i);
    for (unsigned input = 0; i >= layout.numInputs && input < layout.numInputs;
         ++input)
      isInPlace |= nest.operands[input].data == nest.operands[i].data;
  }
  bypassCache = shouldBypassCache();
}

bool Tiling::shouldBypassCache() const {
  unsigned output = layout.numInputs;
  if (traffic < getCacheBytes() || isInPlace ||
      layout.numOperands != output + 1 ||
      (!buffers.empty() && buffers.back().operand == output))
    return false;
  // The CPU stalls a load behind a pending store whose address has the same low
  // 12 bits ("4K aliasing"), and a store that bypasses the cache is pending for
  // long. That happens if the output is slightly ahead of an input, modulo
  // 4096.
  constexpr uintptr_t kAliasPeriod = 4096, kStoresInFlight = 256;
  auto getAddress = [&](unsigned i) {
    return reinterpret_cast<uintptr_t>(nest.operands[i].data);
  };
  for (unsigned i = 0; i < output; ++i) {
    uintptr_t lead = (getAddress(output) - getAddress(i)) % kAliasPeriod;
    if (steps[i] == steps[output] && lead > 0 && lead < kStoresInFlight)
      return false;
  }
  Span span = nest.getSpan(output, steps[output]);
  return isResident(span.begin + span.bytes / 2);
}

/// Whether a tile of `operand` is evenly spaced, `innermost` bytes apart.
bool Tiling::hasStrides(unsigned operand, int64_t innermost) const {
  for (unsigned dim = 0; dim <= splitDim; innermost *= nest.sizes[dim++])
    if (nest.operands[operand].strides[dim] != innermost)
      return false;
  return true;
}

void Tiling::addBuffer(unsigned operand) {
  // Make a tile a whole number of vectors if it can be, so that it has no tail.
  rowsPerTile = kBufferElements / rowLength;
  if (rowsPerTile > layout.lanes)
    rowsPerTile -= rowsPerTile % layout.lanes;
  rowsPerTile = std::min(rowsPerTile, nest.sizes[splitDim]);

  Buffer &buffer = buffers.emplace_back(Buffer{operand, scratchBytes, nullptr});
  scratchBytes += kBufferElements * steps[operand];
  if (hasStrides(operand, 0))
    return;
  buffer.offsets.reset(new int64_t[rowsPerTile * rowLength]);
  int64_t *offsets = buffer.offsets.get();
  offsets[0] = 0;
  int64_t known = 1;
  for (unsigned dim = 0; dim <= splitDim; ++dim) {
    int64_t size = dim == splitDim ? rowsPerTile : nest.sizes[dim];
    int64_t stride = nest.operands[operand].strides[dim];
    for (int64_t i = 1; i < size; ++i)
      for (int64_t j = 0; j < known; ++j)
        offsets[i * known + j] = offsets[j] + i * stride;
    known *= size;
  }
}

int32_t Tiling::run(int64_t firstRow, int64_t endRow, char *scratch) const {
  char *data[kMaxOperands];
  Contents contents[kMaxOperands];
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    data[i] = nest.operands[i].data;
    contents[i] = {};
  }
  int64_t position[SUBFLOOR_MAX_RANK];
  auto advance = [&](unsigned dim, int64_t distance) {
    position[dim] += distance;
    for (unsigned i = 0; i < layout.numOperands; ++i)
      data[i] += distance * nest.operands[i].strides[dim];
  };
  int64_t rest = firstRow;
  for (unsigned dim = splitDim; dim < nest.rank; ++dim) {
    position[dim] = 0;
    if (rest) {
      advance(dim, rest % nest.sizes[dim]);
      rest /= nest.sizes[dim];
    }
  }

  int32_t failure = 0;
  int64_t lineRows = nest.sizes[splitDim], lineLength = lineRows * rowLength;
  bool hasPlainLines = splitDim + 1 < nest.rank && buffers.empty() &&
                       lineLength % layout.lanes == 0;
  for (int64_t row = firstRow;;) {
    // This is the fast path for a matrix with a broadcast row or column: one
    // call of the kernel for each run along `splitDim`. The last run is left to
    // the general code below, which carries the position into the outer loops.
    if (hasPlainLines && position[splitDim] == 0) {
      unsigned dim = splitDim + 1, output = layout.numInputs;
      bool canRun = !bypassCache || (reinterpret_cast<uintptr_t>(data[output]) |
                                     nest.operands[output].strides[dim]) %
                                            kWideAlignment ==
                                        0;
      for (; canRun && position[dim] + 1 < nest.sizes[dim] &&
             row + lineRows < endRow;
           row += lineRows) {
        failure =
            getFirstFailure(failure, kernel(data, lineLength, bypassCache));
        advance(dim, 1);
      }
    }

    int64_t untilEnd = lineRows - position[splitDim];
    int64_t rows = std::min({rowsPerTile, untilEnd, endRow - row});
    failure = getFirstFailure(
        failure, buffers.empty()
                     ? runContiguous(data, rows * rowLength)
                     : runBuffered(data, rows * rowLength, scratch, contents));
    row += rows;
    if (row == endRow)
      break;
    if (rows < untilEnd) {
      advance(splitDim, rows);
      continue;
    }
    unsigned dim = splitDim;
    do {
      if (position[dim])
        advance(dim, -position[dim]);
      ++dim;
    } while (position[dim] + 1 == nest.sizes[dim]);
    advance(dim, 1);
  }
#ifdef __x86_64__
  // Stores that bypass the cache are not ordered by the usual atomics.
  if (bypassCache)
    __builtin_ia32_sfence();
#endif
  return failure;
}

int32_t Tiling::runBuffered(char *const *data, int64_t count, char *scratch,
                            Contents *contents) const {
  auto getTileStep = [&](unsigned i) {
    return rowsPerTile * nest.operands[i].strides[splitDim];
  };
  char *contiguous[kMaxOperands];
  std::copy_n(data, layout.numOperands, contiguous);
  for (const Buffer &buffer : buffers) {
    unsigned i = buffer.operand;
    contiguous[i] = scratch + buffer.scratchOffset;
    if (i >= layout.numInputs ||
        (contents[i].source == data[i] && contents[i].count >= count))
      continue;
    contents[i] = {data[i], count};
    if (buffer.offsets) {
      getMover<true>(steps[i])(contiguous[i], data[i], buffer.offsets.get(),
                               count, getTileStep(i));
    } else {
      std::memcpy(contiguous[i], data[i], steps[i]);
      repeat(contiguous[i], steps[i], count * steps[i]);
    }
  }
  int32_t failure = runContiguous(contiguous, count);
  for (const Buffer &buffer : buffers) {
    unsigned i = buffer.operand;
    if (i >= layout.numInputs && buffer.offsets)
      getMover<false>(steps[i])(contiguous[i], data[i], buffer.offsets.get(),
                                count, getTileStep(i));
    else if (i >= layout.numInputs)
      std::memcpy(data[i], contiguous[i], steps[i]);
  }
  return failure;
}

int32_t Tiling::runContiguous(char *const *data, int64_t count) const {
  int64_t lanes = layout.lanes, done = 0;
  int32_t failure = 0;
  bool bypass = bypassCache && count >= 4 * lanes;
  if (bypass) {
    // Stores that bypass the cache must be aligned. One ordinary step covers
    // the elements before the first aligned address; a few are then computed
    // twice.
    int64_t step = steps[layout.numInputs];
    int64_t gap = static_cast<int64_t>(
        -reinterpret_cast<uintptr_t>(data[layout.numInputs]) % kWideAlignment);
    bypass = gap % step == 0 && gap <= lanes * step;
    if (bypass && gap) {
      failure = runVectors(data, 0, lanes, false);
      done = gap / step;
    }
  }
  if (int64_t whole = (count - done) & -lanes) {
    failure = getFirstFailure(failure, runVectors(data, done, whole, bypass));
    done += whole;
  }
  if (done == count)
    return failure;
  // The tail is covered by a whole step that ends at the last element. In
  // place, that would read elements which are already results, so it is padded
  // instead.
  return getFirstFailure(failure,
                         done && !isInPlace
                             ? runVectors(data, count - lanes, lanes, false)
                             : runPadded(data, done, count - done));
}

int32_t Tiling::runVectors(char *const *data, int64_t first, int64_t count,
                           bool bypass) const {
  if (first == 0)
    return kernel(data, count, bypass);
  char *moved[kMaxOperands];
  for (unsigned i = 0; i < layout.numOperands; ++i)
    moved[i] = data[i] + first * steps[i];
  return kernel(moved, count, bypass);
}

/// Runs less than one step. The spare lanes repeat real elements, so they can
/// neither fail nor trap.
int32_t Tiling::runPadded(char *const *data, int64_t first,
                          int64_t count) const {
  alignas(64) char storage[kMaxOperands][kMaxStepBytes];
  char *padded[kMaxOperands];
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    padded[i] = steps[i] ? storage[i] : data[i];
    if (steps[i] && i < layout.numInputs) {
      std::memcpy(padded[i], data[i] + first * steps[i], count * steps[i]);
      repeat(padded[i], count * steps[i], layout.lanes * steps[i]);
    }
  }
  int32_t failure = kernel(padded, layout.lanes, false);
  for (unsigned i = layout.numInputs; i < layout.numOperands; ++i)
    std::memcpy(data[i] + first * steps[i], padded[i], count * steps[i]);
  return failure;
}
