//===- DType.cpp - Dtypes and their MLIR element types --------------------===//

#include "subfloor/Dialect/DType.h"

#include "subfloor/Support/FloatFormats.h"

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

template <typename TypeT>
static Type getPartType(const DTypeInfo &info, MLIRContext *context) {
  if constexpr (std::is_same_v<TypeT, IntegerType>)
    return IntegerType::get(context, info.getBitWidth(),
                            info.kind == DTypeKind::Unsigned
                                ? IntegerType::Unsigned
                                : IntegerType::Signless);
  else
    return TypeT::get(context);
}

Type subfloor::getElementType(DType dtype, MLIRContext *context) {
  static constexpr std::array kPartTypes = {
#define SUBFLOOR_DTYPE(ID, NAME, KIND, BYTES, SPELLING, NPY, DLPACK, CLASS,    \
                       ...)                                                    \
  getPartType<CLASS>,
#include "subfloor-c/DTypes.def"
  };
  const DTypeInfo &info = getInfo(dtype);
  Type part = kPartTypes[llvm::to_underlying(dtype)](info, context);
  return info.kind == DTypeKind::Complex ? ComplexType::get(part) : part;
}

static DType findDType(function_ref<bool(DType)> isWanted) {
  auto all = llvm::seq(kNumDTypes);
  return static_cast<DType>(*llvm::find_if(
      all, [&](unsigned i) { return isWanted(static_cast<DType>(i)); }));
}

DType subfloor::getUnsignedDType(DType dtype) {
  return findDType([&](DType other) {
    return isUnsigned(other) && getInfo(other).bytes == getInfo(dtype).bytes;
  });
}

DType subfloor::getPartDType(DType dtype) {
  if (getInfo(dtype).kind != DTypeKind::Complex)
    return dtype;
  return findDType([&](DType part) {
    return getInfo(part).kind == DTypeKind::Float &&
           &getFloatSemantics(part) == &getFloatSemantics(dtype);
  });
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
  return getFloatSemantics(static_cast<SubfloorDType>(dtype));
}
