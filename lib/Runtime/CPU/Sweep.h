//===- Sweep.h - Running a kernel over a matrix -----------------*- C++ -*-===//
//
// A kernel takes whole vectors only. A sweep covers rows of any length with
// them: an extra step at either end of a row overlaps the steps in between.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_RUNTIME_CPU_SWEEP_H
#define SUBFLOOR_LIB_RUNTIME_CPU_SWEEP_H

#include "../LoopNest.h"

namespace subfloor::runtime {

/// In a row of this many steps, one more step at either end costs little.
inline constexpr int64_t kLongRowSteps = 16;

/// A kernel returns the number of its first failed check, or 0. This combines
/// two such statuses.
inline int32_t getFirstFailure(int32_t a, int32_t b) {
  return a && b ? std::min(a, b) : a | b;
}

/// Whether the general or the uniform kernel reads one element for a row.
inline bool isReadOnce(const KernelLayout &layout, unsigned operand,
                       bool isUniform) {
  return layout.isSingleElement(operand) ||
         (isUniform && layout.kinds[operand] == OperandKind::Divisor);
}

class Sweep {
public:
  /// `columnwise` may be null. The outputs in `bypassMask` are stored past the
  /// cache where their alignment allows.
  Sweep(const KernelLayout &layout, HostKernel rowwise, HostKernel columnwise,
        uint32_t bypassMask)
      : layout(layout), rowwise(rowwise), columnwise(columnwise),
        bypassMask(bypassMask) {}

  /// As a `HostKernel`, but for any number of columns and any alignment.
  int32_t run(const HostOperand *operands, int64_t columns, int64_t rows) const;

private:
  struct Matrices;

  bool sharesDivisors(const HostOperand *operands) const;
  uint32_t findOverwrittenInputs(const HostOperand *operands) const;
  uint32_t findAlignedOutputs(const HostOperand *operands, int64_t column,
                              int64_t rows) const;
  int64_t countUnalignedColumns(const HostOperand *operands,
                                int64_t rows) const;
  bool bypassesByRow(int64_t columns) const;
  int64_t chooseBand(const HostOperand *operands, int64_t columns,
                     bool isColumnwise) const;

  int32_t runBand(HostKernel kernel, const HostOperand *operands,
                  int64_t columns, int64_t rows) const;
  int32_t runBypassing(const HostOperand *operands, int64_t columns) const;
  int32_t runInPlace(HostKernel kernel, const HostOperand *operands,
                     int64_t columns, int64_t rows, uint32_t overwritten) const;
  int32_t runPadded(const HostOperand *operands, int64_t columns) const;

  const KernelLayout &layout;
  HostKernel rowwise, columnwise;
  uint32_t bypassMask;
};

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_SWEEP_H
