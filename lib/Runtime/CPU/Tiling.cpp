//===- Tiling.cpp - Cutting a loop nest into matrices ---------------------===//

#include "Tiling.h"

#include "Bypass.h"
#include "Sweep.h"
#include "Transposition.h"

#include <numeric>

using namespace subfloor::runtime;

/// The buffers of a tile share this much of the L1 cache. For operands that
/// come from memory they are smaller, so that loading overlaps with computing.
constexpr int64_t kBufferBytes = 16 << 10, kStreamingBufferBytes = 4 << 10;
/// The bytes of one operand in a tile that needs no buffer, if there is enough
/// work to share among threads.
constexpr int64_t kSharedTileBytes = 128 << 10;
/// A transposed tile has a few cache lines of each column, and stays in the L2
/// cache.
constexpr int64_t kTransposedColumns = 320, kTransposedRows = 128;
/// A launch that moves more bytes than this streams them from a slower cache or
/// from memory.
constexpr int64_t kStreamingBytes = 4 << 20;
/// In a row of this many steps, preparing one divisor costs less than spreading
/// it over the lanes.
constexpr int64_t kUniformRowSteps = 3;
/// The fewest steps in a fold. Short folds leave more rows to share a divisor.
constexpr int64_t kFoldSteps = 4;
/// A matrix this small fits the buffers, whatever its elements.
constexpr int64_t kMostUncutElements = 1024;
/// With fewer elements, planning folds or a shuffle costs more than it saves.
constexpr int64_t kLeastFoldedElements = 4096, kLeastShuffledElements = 256;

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
  // Streaming is slower than dividing, and fastest when it goes in order.
  columnwise = isUniform || isStreaming() ? nullptr : code.columnwise;
  bypassMask = chooseBypassingOutputs(layout, nest, traffic);
  for (const Buffer &buffer : buffers)
    bypassMask &= ~(1U << buffer.operand);

  // Otherwise a whole matrix is one tile.
  if (traffic >= kBytesPerThread ||
      (!buffers.empty() &&
       cellLength * numCells * numRows > kMostUncutElements))
    chooseTiles();
  planBuffers();
  for (unsigned dim = cellRank + 2; dim < nest.rank; ++dim)
    numTiles *= nest.sizes[dim];
}

bool Tiling::isStreaming() const { return traffic > kStreamingBytes; }

/// A row must fill a vector. A longer one is still joined if that makes no
/// operand harder to read: each is dense across the rows, is the same in all of
/// them, or is a column that the uniform kernel would not serve.
bool Tiling::shouldJoinNextLoop() const {
  int64_t length = cellLength * nest.sizes[cellRank];
  if (length < std::max<int64_t>(layout.lanes, 8))
    return true;
  if (length >= kLongRowSteps * layout.lanes ||
      nest.getNumElements() < kLeastFoldedElements)
    return false;
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    Line line = getLine(i), joined = line;
    ++joined.cellRank;
    if (!joined.isDense() && joined.getCellStride() != 0 &&
        !(line.isConstant() && length < kUniformRowSteps * layout.lanes))
      return false;
  }
  return true;
}

bool Tiling::shouldUseUniform() const {
  for (unsigned i = 0; i < layout.numInputs; ++i)
    if (layout.kinds[i] == OperandKind::Divisor && !getLine(i).isConstant())
      return false;
  // For a few rows, even setting up a buffer costs more.
  constexpr int64_t kFewRows = 16;
  return numRows <= kFewRows ||
         cellLength * numCells >= kUniformRowSteps * layout.lanes;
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
    if (isReadOnce(layout, i, isUniform))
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
                 cellLength * numCells >= kLeastFoldedElements && numCells >= 8;
    buffers.push_back({i, folds                ? Form::Fold
                          : isTransposed(i, 1) ? Form::Transposed
                                               : Form::Rows});
  }
}

/// The fewest cells that hold a multiple of `length` elements.
int64_t Tiling::countCellsToAlign(int64_t length) const {
  return length / std::gcd(cellLength, length);
}

/// A fold has whole vectors, unless there would be too few folds to share the
/// input, or its buffer would crowd the L1 cache. Then it is a long row.
int64_t Tiling::chooseFold(int64_t cellBytes) const {
  constexpr int64_t kLeastFolds = 8;
  int64_t unit = countCellsToAlign(layout.lanes);
  if (unit * kLeastFolds > numCells ||
      (unit * cellBytes > kBufferBytes && !bypassMask))
    return divideUp(kLongRowSteps * layout.lanes, cellLength);
  return roundUp(divideUp(kFoldSteps * layout.lanes, cellLength), unit);
}

void Tiling::chooseTiles() {
  int64_t widest = *std::max_element(layout.elementBytes,
                                     layout.elementBytes + layout.numOperands);
  int64_t cellBytes = cellLength * widest;
  auto count = [&](Form form) -> int64_t {
    return std::count_if(buffers.begin(), buffers.end(),
                         [&](const Buffer &x) { return x.form == form; });
  };
  int64_t bufferBytes =
      isStreaming() ? kStreamingBufferBytes
                    : kBufferBytes / std::max<int64_t>(count(Form::Rows), 1);
  int64_t maxCells = numCells, maxRows = numRows;
  int64_t tileBytes = traffic >= kBytesPerThread ? kSharedTileBytes : INT64_MAX;
  for (const Buffer &buffer : buffers) {
    bool changesByRow = getRowStride(buffer.operand) != 0;
    if (buffer.form == Form::Rows)
      maxCells = std::min(maxCells, bufferBytes / cellBytes);
    if (buffer.form == Form::Rows && changesByRow)
      tileBytes = bufferBytes;
    if (buffer.form == Form::Splats && changesByRow)
      maxRows = std::min(maxRows, bufferBytes / (layout.lanes * widest));
  }
  if (count(Form::Fold)) {
    cellsPerFold = chooseFold(cellBytes);
    maxRows = 1;
  }
  if (count(Form::Transposed)) {
    maxCells = std::min(maxCells, kTransposedColumns);
    maxRows = std::min(maxRows, kTransposedRows);
    tileBytes = INT64_MAX;
  }
  maxCells = std::max<int64_t>(std::min(maxCells, tileBytes / cellBytes), 1);
  if (maxCells < numCells)
    cutRows(maxCells, /*hasManyRows=*/count(Form::Transposed));
  rowsPerTile =
      std::clamp<int64_t>(tileBytes / (cellsPerTile * cellBytes), 1, maxRows);
  tilesAcross = divideUp(numCells + skew, cellsPerTile);
  tilesDown = divideUp(numRows, rowsPerTile);
  numTiles = tilesAcross * tilesDown;
}

/// Cuts each row into tiles of about the same size, and of whole folds, vectors
/// and cache lines where it can.
void Tiling::cutRows(int64_t maxCells, bool hasManyRows) {
  cellsPerTile = divideUp(numCells, divideUp(numCells, maxCells));
  int64_t alignedCells = countCellsToAlign(std::max<int64_t>(
      layout.lanes, kCacheLine / layout.elementBytes[layout.numOperands - 1]));
  int64_t unit = cellsPerFold ? cellsPerFold : alignedCells;
  if (bypassMask)
    unit = std::lcm(unit, alignedCells);
  else if (unit > maxCells)
    return;
  int64_t rounded = roundUp(cellsPerTile, unit);
  // A last tile that is narrower than a vector would be padded row by row.
  if (hasManyRows && (numCells - 1) % rounded + 1 < layout.lanes)
    return;
  cellsPerTile = rounded;
  if (bypassMask && !hasManyRows)
    skew = findSkew(alignedCells);
}

/// The cells from the start of a cache line to the first bypassing output, or 0
/// if no whole number of cells leads there.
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
      pitch = layout.lanes * layout.elementBytes[i];
    } else if (buffer.form == Form::Transposed) {
      // An odd number of lines keeps the rows from competing for one set of
      // the cache.
      pitch |= kCacheLine;
    }
    buffer.offset = scratchBytes;
    buffer.pitch = rows > 1 ? pitch : 0;
    scratchBytes += roundUp(rows * pitch, kCacheLine);
    Line line = getGatheredLine(buffer);
    if (i < layout.numInputs && buffer.form != Form::Transposed &&
        line.getCellStride() != 0 &&
        nest.getNumElements() >= kLeastShuffledElements)
      buffer.shuffle = Shuffle::plan(line);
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
                             /*prefetchesNext=*/isStreaming());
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
                     line.elementBytes, tile.cells, rows,
                     /*prefetches=*/isStreaming());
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
