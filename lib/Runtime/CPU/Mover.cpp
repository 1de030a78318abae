//===- Mover.cpp - Between an operand and a dense buffer ------------------===//

#include "Mover.h"

#include <algorithm>
#include <cstring>
#include <iterator>

using namespace subfloor;
using namespace subfloor::runtime;

/// The most bytes that every CPU moves with one instruction.
constexpr int64_t kMaxPiece = 16;

/// Copies runs of at least `Piece` bytes. The last piece of a run may overlap
/// the one before.
template <int64_t Piece>
static void copyPieces(Strided to, Strided from, int64_t bytes, int64_t count) {
  if (bytes == Piece) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(to.data + i * to.stride, from.data + i * from.stride, Piece);
    return;
  }
  for (; count > 0; --count, to.data += to.stride, from.data += from.stride) {
    for (int64_t done = 0; done + Piece < bytes; done += Piece)
      std::memcpy(to.data + done, from.data + done, Piece);
    std::memcpy(to.data + bytes - Piece, from.data + bytes - Piece, Piece);
  }
}

void runtime::copyRuns(Strided to, Strided from, int64_t bytes, int64_t count) {
  static constexpr decltype(&copyPieces<1>) kCopiers[] = {
      copyPieces<1>, copyPieces<2>, copyPieces<4>, copyPieces<8>,
      copyPieces<16>};
  kCopiers[63 - __builtin_clzll(std::min(bytes, kMaxPiece))](to, from, bytes,
                                                             count);
}

template <typename Element>
static void fillPieces(Strided to, Strided from, int64_t bytes, int64_t count) {
  for (; count > 0; --count, to.data += to.stride, from.data += from.stride) {
    Element element, piece[kMaxPiece / sizeof(Element)];
    std::memcpy(&element, from.data, sizeof(element));
    std::fill(std::begin(piece), std::end(piece), element);
    for (int64_t done = 0; done + kMaxPiece < bytes; done += kMaxPiece)
      std::memcpy(to.data + done, piece, kMaxPiece);
    std::memcpy(to.data + bytes - kMaxPiece, piece, kMaxPiece);
  }
}

void runtime::fillRuns(Strided to, Strided from, int64_t elementBytes,
                       int64_t bytes, int64_t count) {
  static constexpr decltype(&copyRuns) kFillers[] = {
      fillPieces<uint8_t>, fillPieces<uint16_t>, fillPieces<uint32_t>,
      fillPieces<uint64_t>, fillPieces<__uint128_t>};
  if (bytes >= kMaxPiece)
    return kFillers[__builtin_ctzll(elementBytes)](to, from, bytes, count);
  for (int64_t done = 0; done < bytes; done += elementBytes)
    copyRuns({to.data + done, to.stride}, from, elementBytes, count);
}

void runtime::repeat(char *buffer, int64_t filled, int64_t total) {
  for (; filled < total; filled *= 2)
    std::memcpy(buffer + filled, buffer, std::min(filled, total - filled));
}

/// Calls `visit(buffer, data)` for each point of the loops in [first, end).
template <typename Visit>
static void forEachPoint(const Line &line, unsigned first, unsigned end,
                         char *buffer, char *data, const Visit &visit) {
  if (first == end)
    return visit(buffer, data);
  unsigned dim = end - 1;
  int64_t denseStride = line.getDenseStride(dim);
  for (int64_t i = 0; i < line.sizes[dim]; ++i)
    forEachPoint(line, first, dim, buffer + i * denseStride,
                 data + i * line.strides[dim], visit);
}

/// Whether loop 0 is inside a cell and contiguous, so that it moves as one run.
static bool hasRuns(const Line &line) {
  return line.cellRank > 0 && line.strides[0] == line.elementBytes;
}

// A cell is small and there are many, so the loop over cells is the innermost.

void runtime::gatherCells(const Line &line, char *buffer, char *data,
                          int64_t count) {
  int64_t cellBytes = line.getCellBytes(), stride = line.getCellStride();
  if (stride == 0 && line.cellRank > 0) {
    Line cell = line;
    --cell.cellRank;
    gatherCells(cell, buffer, data, cell.getNumCells());
    return repeat(buffer, cellBytes, count * cellBytes);
  }
  if (line.cellRank == 0 && stride == line.elementBytes)
    return copyRuns({buffer, 0}, {data, 0}, count * cellBytes, 1);
  if (stride == 0)
    return fillRuns({buffer, 0}, {data, 0}, cellBytes, count * cellBytes, 1);

  bool fills = line.cellRank > 0 && line.strides[0] == 0;
  unsigned runRank = fills || hasRuns(line);
  int64_t runBytes = line.getDenseStride(runRank);
  forEachPoint(line, runRank, line.cellRank, buffer, data,
               [&](char *to, char *from) {
                 if (fills)
                   fillRuns({to, cellBytes}, {from, stride}, line.elementBytes,
                            runBytes, count);
                 else
                   copyRuns({to, cellBytes}, {from, stride}, runBytes, count);
               });
}

void runtime::scatterCells(const Line &line, char *buffer, char *data,
                           int64_t count) {
  unsigned runRank = hasRuns(line);
  int64_t cellBytes = line.getCellBytes(),
          runBytes = line.getDenseStride(runRank);
  forEachPoint(line, runRank, line.cellRank, buffer, data,
               [&](char *from, char *to) {
                 copyRuns({to, line.getCellStride()}, {from, cellBytes},
                          runBytes, count);
               });
}
