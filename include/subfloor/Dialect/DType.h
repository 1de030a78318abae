//===- DType.h - Dtypes and their MLIR element types ------------*- C++ -*-===//

#ifndef SUBFLOOR_DIALECT_DTYPE_H
#define SUBFLOOR_DIALECT_DTYPE_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "subfloor/Support/DTypeInfo.h"

#include "subfloor/Dialect/SubfloorEnums.h.inc"

namespace subfloor {

constexpr const DTypeInfo &getInfo(DType dtype) {
  return getInfo(static_cast<SubfloorDType>(dtype));
}

inline bool isUnsigned(DType dtype) {
  return getInfo(dtype).kind == DTypeKind::Unsigned;
}

/// The dtype that an element type stands for when none is given (T2).
std::optional<DType> inferDType(mlir::Type elementType);

/// Like `inferDType`, but takes `index` too, as int64.
std::optional<DType> inferDTypeAllowingIndex(mlir::Type elementType);

/// The bytes that a value of `type` takes in memory, or 0 if it has no dtype.
unsigned getElementBytes(mlir::Type type);

/// The unsigned integer dtype of the same size as `dtype`.
DType getUnsignedDType(DType dtype);

/// The dtype of each part of a complex dtype. Any other is its own part.
DType getPartDType(DType dtype);

/// The dtype's usual element type: `i8` for int8, `ui8` for uint8.
mlir::Type getElementType(DType dtype, mlir::MLIRContext *context);

/// Whether tensors of `elementType` can have `dtype` (T3).
bool canHoldDType(mlir::Type elementType, DType dtype);

/// The dtype in which a fill reads a value of type `valueType` (V8).
std::optional<DType> getFillValueDType(mlir::Type valueType,
                                       mlir::Type resultElementType,
                                       DType resultDType);

/// The format of a float dtype, or of each part of a complex one.
const llvm::fltSemantics &getFloatSemantics(DType dtype);

} // namespace subfloor

#endif // SUBFLOOR_DIALECT_DTYPE_H
