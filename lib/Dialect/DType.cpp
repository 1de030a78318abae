//===- DType.cpp - Dtypes and their MLIR element types --------------------===//

#include "subfloor/Dialect/DType.h"

using namespace mlir;
using namespace subfloor;

#include "subfloor/Dialect/SubfloorEnums.cpp.inc"

static_assert(getMaxEnumValForDType() + 1 == kNumDTypes,
              "SubfloorBase.td and DTypes.def must list the same dtypes");

std::optional<DType> subfloor::inferDType(Type elementType) {
  MLIRContext *context = elementType.getContext();
  if (elementType.isSignedInteger() && !elementType.isInteger(1))
    elementType =
        IntegerType::get(context, elementType.getIntOrFloatBitWidth());
  for (unsigned i = 0; i < kNumDTypes; ++i)
    if (getElementType(static_cast<DType>(i), context) == elementType)
      return static_cast<DType>(i);
  return std::nullopt;
}

std::optional<DType> subfloor::inferDTypeAllowingIndex(Type elementType) {
  return elementType.isIndex() ? DType::Int64 : inferDType(elementType);
}

unsigned subfloor::getElementBytes(Type type) {
  std::optional<DType> dtype = inferDTypeAllowingIndex(type);
  return dtype ? getInfo(*dtype).bytes : 0;
}

DType subfloor::getPartDType(DType dtype) {
  if (getInfo(dtype).kind != DTypeKind::Complex)
    return dtype;
  return dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
}

Type subfloor::getElementType(DType dtype, MLIRContext *context) {
  const DTypeInfo &info = getInfo(dtype);
  switch (info.kind) {
  case DTypeKind::Bool:
  case DTypeKind::Signed:
    return IntegerType::get(context, info.getBitWidth());
  case DTypeKind::Unsigned:
    return IntegerType::get(context, info.getBitWidth(), IntegerType::Unsigned);
  case DTypeKind::Float:
    if (dtype == DType::BFloat16)
      return BFloat16Type::get(context);
    if (dtype == DType::Float16)
      return Float16Type::get(context);
    if (dtype == DType::Float32)
      return Float32Type::get(context);
    return Float64Type::get(context);
  case DTypeKind::Complex:
    return ComplexType::get(getElementType(getPartDType(dtype), context));
  }
  llvm_unreachable("unknown kind of dtype");
}

bool subfloor::canHoldDType(Type elementType, DType dtype) {
  const DTypeInfo &info = getInfo(dtype);
  return inferDType(elementType) == dtype ||
         (info.isInteger() &&
          elementType.isSignlessInteger(info.getBitWidth()));
}

std::optional<DType> subfloor::getFillValueDType(Type valueType,
                                                 Type resultElementType,
                                                 DType resultDType) {
  if (valueType == resultElementType)
    return resultDType;
  return inferDTypeAllowingIndex(valueType);
}

const llvm::fltSemantics &subfloor::getFloatSemantics(DType dtype) {
  if (dtype == DType::Float16)
    return APFloat::IEEEhalf();
  if (dtype == DType::BFloat16)
    return APFloat::BFloat();
  if (getPartDType(dtype) == DType::Float32)
    return APFloat::IEEEsingle();
  return APFloat::IEEEdouble();
}
