//===- Transposition.cpp - Tiles for transposed inputs --------------------===//

#include "Transposition.h"

#include <cstring>

using namespace subfloor::runtime;

constexpr int64_t kCacheLine = 64;
/// A buffer has 64 rows of 512 elements at most, and stays in the L2 cache.
constexpr int64_t kTileColumns = 512, kTileRows = 64;
/// With a smaller extent, setting up a tile costs more than it saves.
constexpr int64_t kLeastExtent = 32;

unsigned subfloor::runtime::findTransposedLoop(const KernelLayout &layout,
                                               const LoopNest &nest) {
  if (nest.rank < 2 || nest.sizes[0] < kLeastExtent)
    return 0;
  for (unsigned i = layout.numInputs; i < layout.numOperands; ++i)
    if (nest.operands[i].strides[0] != layout.elementBytes[i])
      return 0;
  for (unsigned i = 0; i < layout.numInputs; ++i) {
    const int64_t *strides = nest.operands[i].strides;
    for (unsigned dim = 1; dim < nest.rank; ++dim)
      if (std::abs(strides[0]) >= kCacheLine &&
          strides[dim] == layout.elementBytes[i] &&
          nest.sizes[dim] >= kLeastExtent)
        return dim;
  }
  return 0;
}

/// The bytes from one row of a buffer to the next. The extra line keeps the
/// rows from competing for one set of the cache.
static constexpr int64_t getPitch(int64_t elementBytes) {
  return kTileColumns * elementBytes + kCacheLine;
}

/// Copies a tile into `buffer`, row by row. The steps are its strides in bytes.
template <int64_t Bytes>
static void copyTile(char *buffer, const char *data, int64_t columns,
                     int64_t columnStep, int64_t rows, int64_t rowStep) {
  // The compiler transposes a square with rows of 16 bytes in vector registers.
  constexpr int64_t kSide = 16 / Bytes, kPrefetchColumns = 16;
  int64_t wholeRows = rowStep == Bytes ? rows - rows % kSide : 0;
  for (int64_t first = 0; first < columns; first += kSide) {
    int64_t end = std::min(first + kSide, columns);
    for (int64_t column = first + kPrefetchColumns;
         column < std::min(end + kPrefetchColumns, columns); ++column)
      for (int64_t line = 0; line < wholeRows * Bytes; line += kCacheLine)
        __builtin_prefetch(data + column * columnStep + line);

    int64_t row = 0;
    for (; row < wholeRows && end - first == kSide; row += kSide) {
      char square[kSide][kSide][Bytes];
      for (int64_t i = 0; i < kSide; ++i)
        std::memcpy(square[i], data + (first + i) * columnStep + row * Bytes,
                    sizeof(square[i]));
      for (int64_t i = 0; i < kSide; ++i)
        for (int64_t j = 0; j < kSide; ++j)
          std::memcpy(buffer + (row + i) * getPitch(Bytes) +
                          (first + j) * Bytes,
                      square[j][i], Bytes);
    }
    for (; row < rows; ++row)
      for (int64_t column = first; column < end; ++column)
        std::memcpy(buffer + row * getPitch(Bytes) + column * Bytes,
                    data + column * columnStep + row * rowStep, Bytes);
  }
}

static LoopNest describeRow(const KernelLayout &layout, const LoopNest &nest) {
  constexpr int64_t kContiguous = 1;
  LoopNest row(1, &kTileColumns);
  for (unsigned i = 0; i < layout.numOperands; ++i)
    row.addOperand(nest.operands[i].data, layout.elementBytes[i],
                   layout.isSingleElement(i) ? nullptr : &kContiguous);
  return row;
}

Transposition::Transposition(const KernelLayout &layout, const LoopNest &nest,
                             unsigned across, HostKernel kernel)
    : layout(layout), nest(nest), across(across),
      row(describeRow(layout, nest)),
      rowTiling(layout, row, kernel, /*uniform=*/nullptr) {}

bool Transposition::needsBuffer(unsigned operand) const {
  return nest.operands[operand].strides[0] != row.operands[operand].strides[0];
}

int64_t Transposition::getTileExtent(unsigned dim) const {
  return dim == 0 ? kTileColumns : dim == across ? kTileRows : 1;
}

int64_t Transposition::countTiles(unsigned dim) const {
  return (nest.sizes[dim] - 1) / getTileExtent(dim) + 1;
}

int64_t Transposition::getNumTiles() const {
  int64_t count = 1;
  for (unsigned dim = 0; dim < nest.rank; ++dim)
    count *= countTiles(dim);
  return count;
}

int64_t Transposition::getTraffic() const {
  return nest.getNumElements() / kTileColumns * rowTiling.getTraffic();
}

int64_t Transposition::getScratchBytes() const {
  int64_t bytes = 0;
  for (unsigned i = 0; i < layout.numInputs; ++i)
    bytes += needsBuffer(i) ? kTileRows * getPitch(layout.elementBytes[i]) : 0;
  return bytes;
}

int32_t Transposition::runTile(int64_t index, char *scratch) const {
  char *data[kMaxOperands];
  for (unsigned i = 0; i < layout.numOperands; ++i)
    data[i] = nest.operands[i].data;
  int64_t extents[SUBFLOOR_MAX_RANK];
  for (unsigned dim = 0; dim < nest.rank; index /= countTiles(dim++)) {
    int64_t first = index % countTiles(dim) * getTileExtent(dim);
    extents[dim] = std::min(getTileExtent(dim), nest.sizes[dim] - first);
    for (unsigned i = 0; i < layout.numOperands; ++i)
      data[i] += first * nest.operands[i].strides[dim];
  }

  static constexpr decltype(&copyTile<1>) kCopiers[] = {
      copyTile<1>, copyTile<2>, copyTile<4>, copyTile<8>, copyTile<16>};
  int64_t rowSteps[kMaxOperands];
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    rowSteps[i] = nest.operands[i].strides[across];
    if (!needsBuffer(i))
      continue;
    unsigned bytes = layout.elementBytes[i];
    kCopiers[__builtin_ctz(bytes)](scratch, data[i], extents[0],
                                   nest.operands[i].strides[0], extents[across],
                                   rowSteps[i]);
    data[i] = scratch;
    rowSteps[i] = getPitch(bytes);
    scratch += kTileRows * rowSteps[i];
  }

  int32_t failure = 0;
  for (int64_t done = 0; done < extents[across]; ++done) {
    char *rowData[kMaxOperands];
    for (unsigned i = 0; i < layout.numOperands; ++i)
      rowData[i] = data[i] + done * rowSteps[i];
    failure =
        getFirstFailure(failure, rowTiling.runContiguous(rowData, extents[0]));
  }
  return failure;
}

int32_t Transposition::run(int64_t firstTile, int64_t endTile,
                           char *scratch) const {
  int32_t failure = 0;
  for (int64_t index = firstTile; index < endTile; ++index)
    failure = getFirstFailure(failure, runTile(index, scratch));
  return failure;
}
