//===- ConstantData.h - The raw bytes of a constant tensor ------*- C++ -*-===//

#ifndef SUBFLOOR_DIALECT_CONSTANTDATA_H
#define SUBFLOOR_DIALECT_CONSTANTDATA_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace subfloor {

/// A view of dense, splat or `dense_resource` data, one element after another
/// (F1). A bool takes a byte, and a scalar counts as a tensor of rank 0.
struct ConstantData {
  mlir::ShapedType type;
  llvm::ArrayRef<char> bytes;
  /// If set, `bytes` holds the one element that all are equal to.
  bool isSplat;

  /// Gives nothing for an elided resource, a blob of the wrong size, elements
  /// of no dtype, and dense bools that differ, which MLIR packs into bits.
  static std::optional<ConstantData> get(mlir::Attribute attr);
  static std::optional<ConstantData> get(mlir::Value value);

  /// The bits of an integer or float element, or of a part of a complex one.
  llvm::APInt getBits(int64_t index, unsigned part = 0) const;

  /// Whether any element of an integer tensor is zero.
  bool containsZero() const;
};

} // namespace subfloor

#endif // SUBFLOOR_DIALECT_CONSTANTDATA_H
