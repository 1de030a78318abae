//===- Sweep.cpp - Running a kernel over a matrix -------------------------===//

#include "Sweep.h"

#include "Mover.h"

#include <cstring>

using namespace subfloor::runtime;

/// A band of rows stays in the L1 cache from its first step to its last, unless
/// it would then have too few rows to share a divisor.
constexpr int64_t kBandBytes = 8 << 10, kLeastBandRows = 16;
/// The rows from which preparing a vector of divisors pays.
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
  operator const HostOperand *() const { return operands; }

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

int32_t Sweep::run(const HostOperand *operands, int64_t columns,
                   int64_t rows) const {
  if (rows == 1)
    return runRows(rowwise, operands, columns, 1);

  bool isLong = columns >= kLongRowSteps * layout.lanes;
  bool isColumnwise =
      columnwise && rows >= kLeastSharingRows && sharesDivisors(operands);
  int64_t band = std::max(
      kLeastBandRows,
      kBandBytes / (columns * layout.elementBytes[layout.numOperands - 1]));
  // To bypass the cache, rows that differ in alignment must each find theirs.
  const HostOperand &last = operands[layout.numOperands - 1];
  if (columns < layout.lanes ||
      (bypassMask && isLong && last.rowStride % kCacheLine != 0))
    band = 1;

  int32_t failure = 0;
  for (int64_t row = 0, count = 0; row < rows; row += count) {
    // The last band takes in a few more rows, rather than leave them over.
    count = rows - row < band + band / 2 ? rows - row : band;
    failure = getFirstFailure(
        failure, runRows(isColumnwise ? columnwise : rowwise,
                         Matrices(layout, operands, 0, row), columns, count));
  }
  return failure;
}

int32_t Sweep::runRows(HostKernel kernel, const HostOperand *operands,
                       int64_t columns, int64_t rows) const {
  int64_t lanes = layout.lanes;
  if (columns < lanes)
    return runPadded(operands, columns);
  int64_t first = columns >= kLongRowSteps * lanes
                      ? countUnalignedColumns(operands, rows)
                      : 0;
  int64_t whole = (columns - first) & -lanes;
  uint32_t bypass =
      bypassMask ? bypassMask & findAlignedOutputs(operands, first, rows) : 0;
  if (whole == columns)
    return kernel(operands, columns, rows, bypass);
  if (uint32_t overwritten = findOverwrittenInputs(operands))
    return runInPlace(kernel, operands, columns, rows, overwritten);

  int32_t failure = first ? kernel(operands, lanes, rows, 0) : 0;
  failure =
      getFirstFailure(failure, kernel(Matrices(layout, operands, first, 0),
                                      whole, rows, bypass));
  if (first + whole == columns)
    return failure;
  return getFirstFailure(
      failure,
      kernel(Matrices(layout, operands, columns - lanes, 0), lanes, rows, 0));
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
