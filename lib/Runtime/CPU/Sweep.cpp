//===- Sweep.cpp - Running a kernel over a matrix -------------------------===//

#include "Sweep.h"

#include "Mover.h"

#include <cstring>
#include <numeric>

using namespace subfloor::runtime;

/// The kernel is called on a band of rows, which stays in the L1 cache from its
/// first step to its last, unless too few rows would then share a divisor.
constexpr int64_t kBandBytes = 32 << 10, kLeastBandRows = 32;
/// With fewer rows, preparing a vector of divisors costs more than it saves.
constexpr int64_t kLeastSharingRows = 4;

/// The operands from some row and column on.
struct Sweep::Matrices {
  Matrices(const KernelLayout &layout, const HostOperand *from, int64_t column,
           int64_t row) {
    for (unsigned i = 0; i < layout.numOperands; ++i) {
      operands[i] = from[i];
      operands[i].data +=
          column * from[i].columnStride + row * from[i].rowStride;
    }
  }
  operator const HostOperand *() { return operands; }

  HostOperand operands[kMaxOperands];
};

bool Sweep::sharesDivisors(const HostOperand *operands) const {
  for (unsigned i = 0; i < layout.numInputs; ++i)
    if (layout.kinds[i] == OperandKind::Divisor && operands[i].rowStride != 0)
      return false;
  return true;
}

uint32_t Sweep::findOverwrittenInputs(const HostOperand *operands) const {
  uint32_t mask = 0;
  for (unsigned input = 0; input < layout.numInputs; ++input)
    for (unsigned i = layout.numInputs; i < layout.numOperands; ++i)
      mask |= uint32_t{operands[input].data == operands[i].data} << input;
  return mask;
}

/// The outputs whose rows are all fit to bypass the cache from `column` on.
uint32_t Sweep::findAlignedOutputs(const HostOperand *operands, int64_t column,
                                   int64_t rows) const {
  uint32_t mask = 0;
  for (unsigned i = layout.numInputs; i < layout.numOperands; ++i) {
    auto [data, bytes, rowStride] = operands[i];
    uintptr_t bits = reinterpret_cast<uintptr_t>(data + column * bytes) |
                     (rows > 1 ? rowStride : 0);
    if ((bits & (getBypassAlignment(layout.lanes * bytes) - 1)) == 0)
      mask |= 1U << i;
  }
  return mask;
}

/// The columns before the one at which the most outputs are aligned.
int64_t Sweep::countUnalignedColumns(const HostOperand *operands,
                                     int64_t rows) const {
  int64_t best = 0;
  int most = 0;
  for (unsigned i = layout.numInputs; i < layout.numOperands; ++i) {
    unsigned bytes = layout.elementBytes[i];
    uintptr_t gap = -reinterpret_cast<uintptr_t>(operands[i].data) &
                    (getBypassAlignment(layout.lanes * bytes) - 1);
    auto column = static_cast<int64_t>(gap >> __builtin_ctz(bytes));
    int count = __builtin_popcount(findAlignedOutputs(operands, column, rows));
    if (count > most) {
      most = count;
      best = column;
    }
  }
  return best;
}

/// Whether rows are long enough to take one by one, so that each can bypass the
/// cache from its first aligned address on.
bool Sweep::bypassesByRow(int64_t columns) const {
  constexpr int64_t kLeastBytes = 2048;
  return bypassMask &&
         columns * layout.elementBytes[__builtin_ctz(bypassMask)] >=
             kLeastBytes;
}

/// How many rows to pass to the kernel at once, going by the last operand.
int64_t Sweep::chooseBand(const HostOperand *operands, int64_t columns,
                          bool isColumnwise) const {
  if (columns < layout.lanes || bypassesByRow(columns))
    return 1;
  unsigned last = layout.numOperands - 1;
  int64_t rows = kBandBytes / (columns * layout.elementBytes[last]);
  if (!isColumnwise)
    return std::max(rows, kLeastSharingRows);
  // Addresses that are 4 KiB apart compete for one set of the L1 cache, which
  // has room for a few lines of each operand.
  constexpr int64_t kWayBytes = 4096, kLinesPerSet = 6;
  int64_t numSets = kWayBytes / std::gcd(operands[last].rowStride, kWayBytes);
  return std::min(std::max(rows, kLeastBandRows), kLinesPerSet * numSets);
}

int32_t Sweep::run(const HostOperand *operands, int64_t columns,
                   int64_t rows) const {
  if (rows == 1)
    return runBand(rowwise, operands, columns, 1);
  bool isColumnwise =
      columnwise && rows >= kLeastSharingRows && sharesDivisors(operands);
  int64_t band = chooseBand(operands, columns, isColumnwise);
  int32_t failure = 0;
  for (int64_t row = 0, count = 0; row < rows; row += count) {
    // The last band takes in a few more rows, rather than leave them over.
    count = rows - row < band + band / 2 ? rows - row : band;
    failure = getFirstFailure(
        failure, runBand(isColumnwise ? columnwise : rowwise,
                         Matrices(layout, operands, 0, row), columns, count));
  }
  return failure;
}

int32_t Sweep::runBand(HostKernel kernel, const HostOperand *operands,
                       int64_t columns, int64_t rows) const {
  int64_t lanes = layout.lanes;
  if (columns < lanes)
    return runPadded(operands, columns);
  if (bypassesByRow(columns))
    return runBypassing(operands, columns);
  // Aligned stores are faster in the cache too.
  int64_t first = columns >= kLongRowSteps * lanes
                      ? countUnalignedColumns(operands, rows)
                      : 0;
  int64_t whole = (columns - first) & -lanes;
  if (whole == columns)
    return kernel(
        operands, columns, rows,
        bypassMask ? bypassMask & findAlignedOutputs(operands, 0, rows) : 0);
  if (uint32_t overwritten = findOverwrittenInputs(operands))
    return runInPlace(kernel, operands, columns, rows, overwritten);

  int32_t failure = first ? kernel(operands, lanes, rows, 0) : 0;
  failure = getFirstFailure(
      failure, kernel(Matrices(layout, operands, first, 0), whole, rows, 0));
  if (first + whole == columns)
    return failure;
  return getFirstFailure(
      failure,
      kernel(Matrices(layout, operands, columns - lanes, 0), lanes, rows, 0));
}

/// Runs one row. Its ends are padded and do not overlap the rest, because a
/// line that is stored both through the cache and past it takes very long.
int32_t Sweep::runBypassing(const HostOperand *operands,
                            int64_t columns) const {
  int64_t first = countUnalignedColumns(operands, 1);
  int64_t whole = (columns - first) & -int64_t{layout.lanes};
  int64_t rest = columns - first - whole;
  Matrices tail(layout, operands, first + whole, 0);
  for (unsigned i = layout.numInputs; rest && i < layout.numOperands; ++i)
    __builtin_prefetch(tail.operands[i].data, /*rw=*/1);
  int32_t failure = first ? runPadded(operands, first) : 0;
  failure = getFirstFailure(
      failure, rowwise(Matrices(layout, operands, first, 0), whole, 1,
                       bypassMask & findAlignedOutputs(operands, first, 1)));
  return rest ? getFirstFailure(failure, runPadded(tail, rest)) : failure;
}

/// The last step of a row would read results where it overlaps the step before.
/// So it reads a copy of the `overwritten` inputs, which is made first.
int32_t Sweep::runInPlace(HostKernel kernel, const HostOperand *operands,
                          int64_t columns, int64_t rows,
                          uint32_t overwritten) const {
  int64_t lanes = layout.lanes, whole = columns & -lanes;
  if (whole == columns)
    return kernel(operands, columns, rows, 0);
  alignas(kCacheLine) char copies[kMaxOperands * kMaxStepBytes];
  int64_t rowBytes = 0;
  for (unsigned i = 0; i < layout.numInputs; ++i)
    rowBytes += (overwritten >> i & 1) * lanes * layout.elementBytes[i];

  int32_t failure = 0;
  for (int64_t row = 0, count = 0; row < rows; row += count) {
    count = std::min<int64_t>(rows - row, sizeof(copies) / rowBytes);
    Matrices tail(layout, operands, columns - lanes, row);
    char *copy = copies;
    for (unsigned i = 0; i < layout.numInputs; ++i) {
      if (!(overwritten >> i & 1))
        continue;
      HostOperand &input = tail.operands[i];
      int64_t stepBytes = lanes * layout.elementBytes[i];
      copyRuns({copy, stepBytes}, {input.data, input.rowStride}, stepBytes,
               count);
      input.data = copy;
      input.rowStride = stepBytes;
      copy += count * stepBytes;
    }
    failure = getFirstFailure(
        failure, kernel(Matrices(layout, operands, 0, row), whole, count, 0));
    failure = getFirstFailure(failure, kernel(tail, lanes, count, 0));
  }
  return failure;
}

/// Runs one row of less than a step. The spare lanes repeat real elements, so
/// they can neither fail nor trap.
int32_t Sweep::runPadded(const HostOperand *operands, int64_t columns) const {
  alignas(kCacheLine) char storage[kMaxOperands][kMaxStepBytes];
  HostOperand padded[kMaxOperands];
  for (unsigned i = 0; i < layout.numOperands; ++i) {
    auto [data, bytes, rowStride] = operands[i];
    padded[i] = {bytes ? storage[i] : data, bytes, rowStride};
    if (bytes && i < layout.numInputs) {
      std::memcpy(storage[i], data, columns * bytes);
      repeat(storage[i], columns * bytes, layout.lanes * bytes);
    }
  }
  int32_t failure = rowwise(padded, layout.lanes, 1, 0);
  for (unsigned i = layout.numInputs; i < layout.numOperands; ++i)
    std::memcpy(operands[i].data, storage[i],
                columns * operands[i].columnStride);
  return failure;
}
