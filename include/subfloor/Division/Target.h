//===- Target.h - What the arithmetic may use -------------------*- C++ -*-===//

#ifndef SUBFLOOR_DIVISION_TARGET_H
#define SUBFLOOR_DIVISION_TARGET_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace mlir {
class Operation;
} // namespace mlir

namespace subfloor {

/// The facts about a processor that decide how to divide on it. The default
/// assumes nothing, and so is right everywhere (X3).
struct DivisionTarget {
  enum class Family { Unknown, X86, AArch64, GPU };

  /// `name` is an LLVM CPU name, or "host". An empty `triple` is this
  /// machine's, and the "host" of another architecture is its baseline.
  static llvm::Expected<DivisionTarget> forCPU(llvm::StringRef name,
                                               llvm::StringRef triple = "");
  /// `name` is as in "sm_90".
  static llvm::Expected<DivisionTarget> forChip(llvm::StringRef name);
  /// The CPU that `op`, or an op around it, names by `subfloor_exec.cpu`.
  static std::optional<DivisionTarget> forOp(mlir::Operation *op);

  bool isGPU() const { return family == Family::GPU; }
  bool hasAVX512() const { return vectorBytes == 64; }

  Family family = Family::Unknown;
  /// The size of the widest vector with integer arithmetic of every width.
  unsigned vectorBytes = 16;
  bool hasFMA = false;
  /// Whether one instruction rounds a float to a whole number.
  bool hasRounding = false;
  /// Whether one instruction looks bytes up in a table of 128 (AVX-512 VBMI).
  bool hasByteTables = false;
  /// Whether a division of floats takes about as long as ten other vector
  /// instructions, as on AMD's processors. On Intel's it takes twice that.
  bool hasFastDivider = false;
};

} // namespace subfloor

#endif // SUBFLOOR_DIVISION_TARGET_H
