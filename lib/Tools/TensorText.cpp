//===- TensorText.cpp - Tensors as people read them -----------------------===//

#include "subfloor/Tools/TensorText.h"

#include "subfloor/Support/FloatFormats.h"
#include "llvm/ADT/APSInt.h"

#include <charconv>
#include <cmath>

using namespace llvm;
using namespace subfloor;

static constexpr int64_t kMaxElementsInFull = 1000;
static constexpr int64_t kEdgeElements = 3;

static APInt loadBits(const uint8_t *data, unsigned bytes) {
  APInt bits(8 * bytes, 0);
  LoadIntFromMemory(bits, data, bytes);
  return bits;
}

static APFloat loadFloat(const uint8_t *data, SubfloorDType dtype) {
  return {getFloatSemantics(dtype),
          loadBits(data, getInfo(dtype).getPartBytes())};
}

template <typename... Format>
static std::string toChars(double value, Format... format) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), value, format...).ptr};
}

/// Spells a float as Python does.
static std::string formatFloat(const APFloat &value) {
  if (!value.isFinite())
    return value.isNaN() ? "nan" : value.isNegative() ? "-inf" : "inf";
  std::string text;
  for (int decimals = 0;
       text.empty() || APFloat(value.getSemantics(), text) != value; ++decimals)
    text = toChars(value.convertToDouble(), std::chars_format::scientific,
                   decimals);
  double shortest = APFloat(APFloat::IEEEdouble(), text).convertToDouble();
  if (shortest != 0 &&
      (std::abs(shortest) < 1e-4 || std::abs(shortest) >= 1e16))
    return text;
  text = toChars(shortest, std::chars_format::fixed);
  return StringRef(text).contains('.') ? text : text + ".0";
}

static void printElement(const uint8_t *data, SubfloorDType dtype,
                         raw_ostream &os) {
  const DTypeInfo &info = getInfo(dtype);
  switch (info.kind) {
  case DTypeKind::Bool:
    os << (*data ? "true" : "false");
    return;
  case DTypeKind::Signed:
  case DTypeKind::Unsigned:
    os << APSInt(loadBits(data, info.bytes), info.kind == DTypeKind::Unsigned);
    return;
  case DTypeKind::Float:
    os << formatFloat(loadFloat(data, dtype));
    return;
  case DTypeKind::Complex:
    std::string imag = formatFloat(loadFloat(data + info.bytes / 2, dtype));
    os << '(' << formatFloat(loadFloat(data, dtype))
       << (imag.front() == '-' ? "" : "+") << imag << "j)";
    return;
  }
}

/// Prints dimensions `dim` and up of the part that starts at `data`.
static void printSlice(const SubfloorTensor &tensor, const uint8_t *data,
                       int32_t dim, bool edgesOnly, raw_ostream &os) {
  if (dim == tensor.rank) {
    printElement(data, tensor.dtype, os);
    return;
  }
  std::string separator =
      dim + 1 == tensor.rank ? ", " : ",\n" + std::string(dim + 1, ' ');
  int64_t extent = tensor.shape[dim];
  int64_t step = tensor.strides[dim] * getInfo(tensor.dtype).bytes;
  os << '[';
  for (int64_t i = 0; i < extent; ++i) {
    if (i != 0)
      os << separator;
    if (edgesOnly && i == kEdgeElements && extent > 2 * kEdgeElements) {
      os << "..." << separator;
      i = extent - kEdgeElements;
    }
    printSlice(tensor, data + i * step, dim + 1, edgesOnly, os);
  }
  os << ']';
}

void subfloor::printTensor(const SubfloorTensor &tensor, raw_ostream &os) {
  int64_t count = getNumElements(tensor);
  os << formatType(tensor.dtype, getShape(tensor)) << " ="
     << (tensor.rank > 1 && count != 0 ? '\n' : ' ');
  if (count == 0)
    os << "[]";
  else
    printSlice(tensor, static_cast<const uint8_t *>(tensor.data), 0,
               count > kMaxElementsInFull, os);
  os << '\n';
}
