//===- PaddleDialect.cpp - Paddle's ops, in generic form ------------------===//

#include "subfloor/Dialect/Paddle/PaddleDialect.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace subfloor;

MLIR_DEFINE_EXPLICIT_TYPE_ID(subfloor::paddle::PaddleDialect)

paddle::PaddleDialect::PaddleDialect(MLIRContext *context)
    : Dialect(getDialectNamespace(), context, TypeID::get<PaddleDialect>()) {
  allowUnknownOperations();
  allowUnknownTypes();
}

Type paddle::eraseExtents(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return type;
  return tensor.clone(
      SmallVector<int64_t>(tensor.getRank(), ShapedType::kDynamic));
}

std::optional<DType> paddle::getDTypeOfCode(int64_t code) {
  static constexpr std::pair<int64_t, DType> kCodes[] = {
      {0, DType::Bool},      {1, DType::Int16},      {2, DType::Int32},
      {3, DType::Int64},     {4, DType::Float16},    {5, DType::Float32},
      {6, DType::Float64},   {20, DType::UInt8},     {21, DType::Int8},
      {22, DType::BFloat16}, {23, DType::Complex64}, {24, DType::Complex128},
      {36, DType::UInt16},   {37, DType::UInt32},    {38, DType::UInt64}};
  for (auto [known, dtype] : kCodes)
    if (known == code)
      return dtype;
  return std::nullopt;
}
