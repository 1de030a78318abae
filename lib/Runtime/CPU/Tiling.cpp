//===- Tiling.cpp - Cutting a loop nest into matrices ---------------------===//

#include "Tiling.h"

#include "Bypass.h"
#include "Sweep.h"
#include "Transposition.h"

#include <numeric>

using namespace subfloor::runtime;

/// A few buffers of this size stay in the L1 cache.
constexpr int64_t kBufferBytes = 8 << 10;
/// The bytes of one operand in a tile that needs no buffer, if there is enough
/// work to share among threads.
constexpr int64_t kSharedTileBytes = 128 << 10;
/// A transposed tile has a few cache lines of each column, and stays in the L2
/// cache.
constexpr int64_t kTransposedColumns = 512, kTransposedRows = 64;
/// The traffic up to which operands may be in the L2 cache, or near it.
constexpr int64_t kNearbyBytes = 4 << 20;
/// The elements from which joining longer rows, or a shuffle, repays planning.
constexpr int64_t kLeastJoinedElements = 4096, kLeastShuffledElements = 256;

static int64_t divideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }
static int64_t roundUp(int64_t a, int64_t b) { return divideUp(a, b) * b; }

//===----------------------------------------------------------------------===//
// Planning
//===----------------------------------------------------------------------===//

Tiling::Tiling(const KernelLayout &layout, LoopNest &nest, const HostCode &code)
    : layout(layout), nest(nest) {
  while (cellRank + 1 < nest.rank && shouldJoinNextLoop())
    cellLength *= nest.sizes[cellRank++];
  chooseRowLoop();
  cellsPerTile = numCells = nest.sizes[cellRank];
  rowsPerTile = numRows =
      cellRank + 1 < nest.rank ? nest.sizes[cellRank + 1] : 1;

  bool isUniform = code.uniform && shouldUseUniform();
  chooseForms(isUniform);
  rowwise = isUniform ? code.uniform : code.general;
  // Memory is slower than any division, and fastest when it is read in order.
  columnwise = isUniform || traffic > kNearbyBytes ? nullptr : code.columnwise;
  bypassMask = chooseBypassingOutputs(layout, nest, traffic);
  for (const Buffer &buffer : buffers)
    bypassMask &= ~(1U << buffer.operand);

  if (!buffers.empty() || traffic >= kBytesPerThread) {
    chooseTiles();
    planBuffers();
  }
  for (unsigned dim = cellRank + 2; dim < nest.rank; ++dim)
    numTiles *= nest.sizes[dim];
}

/// A row must fill a vector. One that is short of a long row is joined too, if
/// each operand is then dense, repeats that row, or is constant along it.
bool Tiling::shouldJoinNextLoop() const {
  int64_t length = cellLength * nest.sizes[cellRank];
  if (length < std::max<int64_t>(layout.lanes, 8))
    return true;
  if (length >= kLongRowSteps * layout.lanes ||
      length * nest.sizes[cellRank + 1] < kLeastJoinedElements)
    return false;
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    Line line = getLine(i), joined = line;
    ++joined.cellRank;
    if (!joined.isDense() && joined.getCellStride() != 0 && !line.isConstant())
      return false;
  }
  return true;
}

/// The uniform kernel prepares its divisors for each row.
bool Tiling::shouldUseUniform() const {
  for (unsigned i = 0; i < layout.numInputs; ++i)
    if (layout.kinds[i] == OperandKind::Divisor && !getLine(i).isConstant())
      return false;
  return numRows == 1 || cellLength * numCells >= kLongRowSteps * layout.lanes;
}

bool Tiling::isTransposed(unsigned operand, unsigned rowDim) const {
  constexpr int64_t kLeastColumnBytes = 16;
  const int64_t *strides = nest.operands[operand].strides;
  int64_t bytes = layout.elementBytes[operand];
  return cellRank == 0 && operand < layout.numInputs && rowDim < nest.rank &&
         strides[rowDim] == bytes && std::abs(strides[0]) > 4 * bytes &&
         nest.sizes[rowDim] * bytes >= kLeastColumnBytes;
}

/// The rows follow the loop along which a transposed input is contiguous.
void Tiling::chooseRowLoop() {
  for (unsigned dim = 1; dim < nest.rank; ++dim)
    for (unsigned i = 0; i < layout.numInputs; ++i)
      if (isTransposed(i, dim))
        return nest.swapLoops(1, dim);
}

void Tiling::chooseForms(bool isUniform) {
  int64_t numElements = nest.getNumElements();
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    columnStrides[i] = 0;
    if (layout.isSingleElement(i) ||
        (isUniform && layout.kinds[i] == OperandKind::Divisor))
      continue;
    Line line = getLine(i);
    traffic +=
        std::min(line.elementBytes * numElements, INT64_MAX / kMaxOperands);
    bool isInput = i < layout.numInputs;
    if (isInput && numElements > 1 && line.isConstant()) {
      buffers.push_back({i, Form::Splats});
      continue;
    }
    columnStrides[i] = line.elementBytes;
    if (numElements == 1 || line.isDense())
      continue;
    bool folds = isInput && line.getCellStride() == 0 &&
                 cellLength * numCells >= kLeastJoinedElements && numCells >= 8;
    buffers.push_back({i, folds                ? Form::Fold
                          : isTransposed(i, 1) ? Form::Transposed
                                               : Form::Rows});
  }
}

void Tiling::chooseTiles() {
  int64_t widest = *std::max_element(layout.elementBytes,
                                     layout.elementBytes + layout.numOperands);
  int64_t cellBytes = cellLength * widest;
  // So many cells fill whole vectors and whole cache lines.
  int64_t alignedCells = kCacheLine / std::gcd(cellLength, kCacheLine);
  int64_t maxCells = INT64_MAX, maxRows = INT64_MAX;
  int64_t tileBytes = traffic >= kBytesPerThread ? kSharedTileBytes : INT64_MAX;
  bool isTurned = false;
  for (const Buffer &buffer : buffers) {
    bool changesByRow = getRowStride(buffer.operand) != 0;
    switch (buffer.form) {
    case Form::Rows:
      maxCells = std::min(maxCells, kBufferBytes / cellBytes);
      if (changesByRow)
        tileBytes = kBufferBytes;
      break;
    case Form::Transposed:
      isTurned = true;
      break;
    case Form::Splats:
      if (changesByRow)
        maxRows = std::min(maxRows, kBufferBytes / (layout.lanes * widest));
      break;
    case Form::Fold: {
      // Whole vectors, unless that leaves too few rows to share the input.
      int64_t unit = layout.lanes / std::gcd<int64_t>(cellLength, layout.lanes);
      if (unit * 8 > numCells || unit * cellBytes > 2 * kBufferBytes)
        unit = 1;
      cellsPerFold =
          roundUp(divideUp(kLongRowSteps * layout.lanes, cellLength), unit);
      maxRows = 1;
      break;
    }
    }
  }
  if (isTurned) {
    maxCells = std::min(maxCells, kTransposedColumns);
    maxRows = std::min(maxRows, kTransposedRows);
    tileBytes = INT64_MAX;
  }

  maxCells = std::max<int64_t>(std::min(maxCells, tileBytes / cellBytes), 1);
  if (numCells > maxCells) {
    // Tiles of about one size leave no sliver at the end.
    cellsPerTile = divideUp(numCells, divideUp(numCells, maxCells));
    int64_t unit = cellsPerFold ? cellsPerFold : alignedCells;
    if (unit <= maxCells || bypassMask)
      cellsPerTile = roundUp(cellsPerTile, unit);
    if (bypassMask && cellsPerTile % alignedCells == 0)
      skew = findSkew(alignedCells);
  }
  rowsPerTile = std::clamp<int64_t>(tileBytes / (cellsPerTile * cellBytes), 1,
                                    std::min(maxRows, numRows));
  tilesAcross = divideUp(numCells + skew, cellsPerTile);
  tilesDown = divideUp(numRows, rowsPerTile);
  numTiles = tilesAcross * tilesDown;
}

/// How many cells before its start an output would be on a cache line's start.
int64_t Tiling::findSkew(int64_t alignedCells) const {
  unsigned output = __builtin_ctz(bypassMask);
  auto address = reinterpret_cast<uintptr_t>(nest.operands[output].data);
  for (int64_t cells = 0; cells < alignedCells; ++cells)
    if ((address - cells * getLine(output).getCellBytes()) % kCacheLine == 0)
      return cells;
  return 0;
}

Line Tiling::getGatheredLine(const Buffer &buffer) const {
  if (buffer.form != Form::Splats)
    return getLine(buffer.operand);
  return {layout.elementBytes[buffer.operand], /*cellRank=*/1,
          buffer.splatSizes, buffer.splatStrides};
}

void Tiling::planBuffers() {
  for (Buffer &buffer : buffers) {
    unsigned i = buffer.operand;
    int64_t rows = getRowStride(i) != 0 ? rowsPerTile : 1;
    int64_t cells = buffer.form == Form::Fold ? cellsPerFold : cellsPerTile;
    int64_t pitch = roundUp(cells * getLine(i).getCellBytes(), kCacheLine);
    if (buffer.form == Form::Splats) {
      buffer.splatSizes[0] = layout.lanes;
      buffer.splatSizes[1] = numRows;
      buffer.splatStrides[1] = getRowStride(i);
      cells = rows;
      pitch = layout.lanes * layout.elementBytes[i];
    } else if (buffer.form == Form::Transposed) {
      // An odd number of lines keeps the rows from competing for one set of
      // the cache.
      pitch |= kCacheLine;
    }
    buffer.offset = scratchBytes;
    buffer.pitch = rows > 1 ? pitch : 0;
    scratchBytes += roundUp(rows * pitch, kCacheLine);
    if (i < layout.numInputs && buffer.form != Form::Transposed &&
        nest.getNumElements() >= kLeastShuffledElements)
      buffer.shuffle = Shuffle::plan(getGatheredLine(buffer), cells);
  }
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

int32_t Tiling::run(int64_t firstTile, int64_t endTile, char *scratch) const {
  Contents contents[kMaxOperands];
  std::fill_n(contents, buffers.size(), Contents{});
  // The position of a tile across a matrix, down it, and in the outer loops.
  int64_t position[SUBFLOOR_MAX_RANK], extents[SUBFLOOR_MAX_RANK];
  unsigned rank = std::max(nest.rank - cellRank, 2U);
  for (int64_t dim = 0, rest = firstTile; dim < rank; ++dim) {
    extents[dim] = dim == 0   ? tilesAcross
                   : dim == 1 ? tilesDown
                              : nest.sizes[cellRank + dim];
    position[dim] = rest ? rest % extents[dim] : 0;
    rest = rest ? rest / extents[dim] : 0;
  }

  int32_t failure = 0;
  for (int64_t index = firstTile; index < endTile; ++index) {
    char *matrices[kMaxOperands];
    for (unsigned i = 0; i < layout.numOperands; ++i) {
      matrices[i] = nest.operands[i].data;
      for (unsigned dim = 2; dim < rank; ++dim)
        matrices[i] += position[dim] * nest.operands[i].strides[cellRank + dim];
    }
    int64_t left = position[0] * cellsPerTile - skew;
    Tile tile;
    tile.firstCell = std::max<int64_t>(left, 0);
    tile.cells = std::min(left + cellsPerTile, numCells) - tile.firstCell;
    tile.firstRow = position[1] * rowsPerTile;
    tile.rows = std::min(rowsPerTile, numRows - tile.firstRow);
    failure =
        getFirstFailure(failure, runTile(matrices, tile, scratch, contents));
    for (unsigned dim = 0; dim < rank && ++position[dim] == extents[dim]; ++dim)
      position[dim] = 0;
  }
  if (bypassMask)
    finishBypassing();
  return failure;
}

int32_t Tiling::runTile(char *const *matrices, const Tile &tile, char *scratch,
                        Contents *contents) const {
  auto locate = [&](unsigned i) {
    return matrices[i] + tile.firstCell * getLine(i).getCellStride() +
           tile.firstRow * getRowStride(i);
  };
  HostOperand operands[kMaxOperands];
  for (unsigned i = 0; i < layout.numOperands; ++i)
    operands[i] = {locate(i), columnStrides[i], getRowStride(i)};
  for (const Buffer &buffer : buffers) {
    unsigned i = buffer.operand;
    if (i < layout.numInputs) {
      Contents wanted = {operands[i].data, tile.cells, tile.rows};
      if (buffer.form == Form::Fold)
        wanted.cells = cellsPerFold;
      if (wanted.source != contents->source || wanted.cells > contents->cells ||
          (buffer.pitch && wanted.rows > contents->rows)) {
        fill(buffer, matrices[i], tile, scratch + buffer.offset);
        *contents = wanted;
      }
      ++contents;
    }
    operands[i].data = scratch + buffer.offset;
    operands[i].rowStride = buffer.pitch;
  }

  int32_t failure = sweep(operands, tile);
  for (const Buffer &buffer : buffers) {
    unsigned i = buffer.operand;
    for (int64_t row = 0; i >= layout.numInputs && row < tile.rows; ++row)
      scatterCells(getLine(i), scratch + buffer.offset + row * buffer.pitch,
                   locate(i) + row * getRowStride(i), tile.cells);
  }
  return failure;
}

void Tiling::fill(const Buffer &buffer, char *matrix, const Tile &tile,
                  char *to) const {
  Line line = getGatheredLine(buffer);
  int64_t rowStride = getRowStride(buffer.operand);
  int64_t rows = buffer.pitch ? tile.rows : 1;
  char *firstRow = matrix + tile.firstRow * rowStride;
  auto gather = [&](char *into, char *data, int64_t first, int64_t count) {
    if (buffer.shuffle)
      buffer.shuffle->gather(into, data, first, count,
                             /*prefetchesNext=*/traffic > kNearbyBytes);
    else
      gatherCells(line, into, data + first * line.getCellStride(), count);
  };
  switch (buffer.form) {
  case Form::Rows:
    for (int64_t row = 0; row < rows; ++row)
      gather(to + row * buffer.pitch, firstRow + row * rowStride,
             tile.firstCell, tile.cells);
    return;
  case Form::Transposed:
    return transpose({to, buffer.pitch},
                     {firstRow + tile.firstCell * line.getCellStride(),
                      line.getCellStride()},
                     line.elementBytes, tile.cells, rows);
  case Form::Splats:
    return gather(to, matrix, tile.firstRow, rows);
  case Form::Fold:
    return gather(to, firstRow, 0, cellsPerFold);
  }
}

int32_t Tiling::sweep(HostOperand *operands, const Tile &tile) const {
  Sweep sweep(layout, rowwise, columnwise, bypassMask);
  if (!cellsPerFold)
    return sweep.run(operands, tile.cells * cellLength, tile.rows);

  int64_t columns = cellsPerFold * cellLength;
  for (unsigned i = 0; i < layout.numOperands; ++i)
    operands[i].rowStride = columns * columnStrides[i];
  for (const Buffer &buffer : buffers)
    if (buffer.form == Form::Fold)
      operands[buffer.operand].rowStride = 0;
  int64_t folds = tile.cells / cellsPerFold, rest = tile.cells % cellsPerFold;
  int32_t failure = folds ? sweep.run(operands, columns, folds) : 0;
  if (rest == 0)
    return failure;
  for (unsigned i = 0; i < layout.numOperands; ++i)
    operands[i].data += folds * operands[i].rowStride;
  return getFirstFailure(failure, sweep.run(operands, rest * cellLength, 1));
}
