//===- ConstantData.cpp - The raw bytes of a constant tensor --------------===//

#include "subfloor/Dialect/ConstantData.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "subfloor/Dialect/DType.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace subfloor;

std::optional<ConstantData> ConstantData::get(Attribute attr) {
  if (isa_and_present<IntegerAttr, FloatAttr>(attr))
    attr = DenseElementsAttr::get(
        RankedTensorType::get({}, cast<TypedAttr>(attr).getType()), attr);
  auto elements = dyn_cast_if_present<ElementsAttr>(attr);
  if (!elements || !getElementBytes(elements.getElementType()))
    return std::nullopt;
  ShapedType type = elements.getShapedType();

  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attr)) {
    if (type.getElementType().isInteger(1) && !dense.isSplat())
      return std::nullopt;
    return ConstantData{type, dense.getRawData(), dense.isSplat()};
  }

  auto resource = dyn_cast<DenseResourceElementsAttr>(attr);
  AsmResourceBlob *blob =
      resource ? resource.getRawHandle().getBlob() : nullptr;
  if (!blob)
    return std::nullopt;
  std::optional<int64_t> bytes = getElementBytes(type.getElementType());
  for (int64_t extent : type.getShape())
    bytes = bytes ? llvm::checkedMul(*bytes, extent) : bytes;
  if (bytes != static_cast<int64_t>(blob->getData().size()))
    return std::nullopt;
  return ConstantData{type, blob->getData(), type.getNumElements() == 1};
}

std::optional<ConstantData> ConstantData::get(Value value) {
  Attribute attr;
  matchPattern(value, m_Constant(&attr));
  return get(attr);
}

APInt ConstantData::getBits(int64_t index, unsigned part) const {
  const DTypeInfo &info =
      getInfo(*inferDTypeAllowingIndex(type.getElementType()));
  int64_t elementBytes = info.bytes, partBytes = info.getPartBytes();
  const char *start =
      bytes.data() + (isSplat ? 0 : index * elementBytes) + part * partBytes;
  APInt bits(8 * partBytes, 0);
  llvm::LoadIntFromMemory(bits, reinterpret_cast<const uint8_t *>(start),
                          partBytes);
  return type.getElementType().isInteger(1) ? APInt(1, !bits.isZero()) : bits;
}

template <typename T>
static bool containsZeroOf(ArrayRef<char> bytes) {
  // No early exit, so that the loop vectorises.
  unsigned found = 0;
  for (size_t i = 0; i < bytes.size(); i += sizeof(T)) {
    T element;
    std::memcpy(&element, bytes.data() + i, sizeof(T));
    found |= element == 0;
  }
  return found;
}

bool ConstantData::containsZero() const {
  switch (getElementBytes(type.getElementType())) {
  case 1:
    return containsZeroOf<uint8_t>(bytes);
  case 2:
    return containsZeroOf<uint16_t>(bytes);
  case 4:
    return containsZeroOf<uint32_t>(bytes);
  default:
    return containsZeroOf<uint64_t>(bytes);
  }
}
