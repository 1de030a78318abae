//===- Npy.cpp - NumPy's array file format --------------------------------===//

#include "subfloor/Tools/Npy.h"

#include "subfloor/Tools/TensorText.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace subfloor;

static constexpr StringLiteral kMagic = "\x93NUMPY";
static constexpr size_t kDataAlignment = 64;

/// NumPy's name for a dtype, less the byte order: "i4".
static std::string getTypeCode(SubfloorDType dtype) {
  return getInfo(dtype).npyLetter + utostr(getInfo(dtype).bytes);
}

namespace {
struct Header {
  SubfloorDType dtype = SUBFLOOR_BOOL;
  bool needsByteSwap = false;
  bool isFortranOrder = false;
  SmallVector<int64_t> shape;
};

/// Parses the Python literal
/// `{'descr': '<i4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  Expected<Header> parse() {
    if (!consume("{"))
      return expected("'{'");
    SmallVector<StringRef> missing = {"descr", "fortran_order", "shape"};
    while (!missing.empty()) {
      auto *key = find(missing, parseString());
      if (key == missing.end() || !consume(":"))
        return expected("the key '" + missing.front() + "'");
      if (Error error = *key == "descr"   ? parseDType()
                        : *key == "shape" ? parseShape()
                                          : parseOrder())
        return error;
      missing.erase(key);
      consume(",");
    }
    if (!consume("}") || !rest.trim().empty())
      return expected("'}' to end it");
    return header;
  }

private:
  static Error expected(const Twine &what) {
    return createStringError("corrupt .npy header: expected " + what);
  }

  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  /// Empty if no string follows.
  StringRef parseString() {
    StringRef text;
    if (consume("'"))
      std::tie(text, rest) = rest.split('\'');
    else if (consume("\""))
      std::tie(text, rest) = rest.split('"');
    return text;
  }

  Error parseDType() {
    if (consume("["))
      return createStringError("holds a structured array; expected numbers");
    StringRef descr = parseString();
    StringRef code = descr.ltrim("<>|=");
    header.needsByteSwap = descr.starts_with(sys::IsBigEndianHost ? "<" : ">");
    for (unsigned i = 0; i < kNumDTypes; ++i) {
      header.dtype = static_cast<SubfloorDType>(i);
      if (code == getTypeCode(header.dtype))
        return Error::success();
    }
    std::string quoted;
    raw_string_ostream(quoted).write_escaped(descr.take_front(32));
    return createStringError(
        "has the unsupported dtype '" + Twine(quoted) +
        "'; expected bool, an integer, a float of up to 64 bits or a complex "
        "number of up to 128");
  }

  Error parseOrder() {
    header.isFortranOrder = consume("True");
    if (!header.isFortranOrder && !consume("False"))
      return expected("True or False for 'fortran_order'");
    return Error::success();
  }

  Error parseShape() {
    if (!consume("("))
      return expected("a tuple for 'shape'");
    while (!consume(")")) {
      if (header.shape.size() == SUBFLOOR_MAX_RANK)
        return createStringError("has more than %d dimensions",
                                 SUBFLOOR_MAX_RANK);
      int64_t extent = 0;
      if (rest.consumeInteger(10, extent) || extent < 0)
        return expected("an extent from 0 to 2^63 - 1 in 'shape'");
      header.shape.push_back(extent);
      consume("L"); // As Python 2 wrote long integers.
      consume(",");
    }
    return Error::success();
  }

  StringRef rest;
  Header header;
};
} // namespace

/// Reads the header, and leaves `bytes` at the data.
static Expected<Header> consumeHeader(StringRef &bytes) {
  if (bytes.starts_with("PK"))
    return createStringError(
        "is a zip archive (.npz); expected one array in .npy format");
  if (bytes.empty())
    return createStringError("is empty; expected an array in .npy format");
  if (!bytes.consume_front(kMagic))
    return createStringError(
        "is not a .npy file: expected it to start with \\x93NUMPY");

  constexpr const char *truncated = "is truncated: it ends inside the header";
  if (bytes.size() < 2 + sizeof(uint32_t))
    return createStringError(truncated);
  unsigned major = bytes.bytes_begin()[0], minor = bytes.bytes_begin()[1];
  if (major < 1 || major > 3 || minor != 0)
    return createStringError("has .npy version %u.%u; expected 1.0, 2.0 or 3.0",
                             major, minor);
  size_t length = major == 1 ? support::endian::read16le(bytes.data() + 2)
                             : support::endian::read32le(bytes.data() + 2);
  bytes = bytes.drop_front(major == 1 ? 4 : 6);
  if (bytes.size() < length)
    return createStringError(truncated);
  StringRef text = bytes.take_front(length);
  bytes = bytes.drop_front(length);
  return HeaderParser(text).parse();
}

static Expected<SubfloorTensor> describe(const Header &header) {
  SubfloorTensor tensor = {};
  tensor.dtype = header.dtype;
  tensor.rank = static_cast<int32_t>(header.shape.size());
  copy(header.shape, tensor.shape);
  int64_t elementBytes = getInfo(header.dtype).bytes;
  int64_t span = elementBytes;
  for (int32_t i = 0; i < tensor.rank; ++i) {
    int32_t dim = header.isFortranOrder ? i : tensor.rank - 1 - i;
    tensor.strides[dim] = span / elementBytes;
    if (MulOverflow(span, std::max<int64_t>(tensor.shape[dim], 1), span))
      return createStringError("holds " +
                               Twine(formatType(header.dtype, header.shape)) +
                               ", whose size is past 2^63 bytes");
  }
  return tensor;
}

/// Gives numbers the host's byte order, and makes each bool 0 or 1.
static void normalize(MutableArrayRef<char> data, const Header &header) {
  const DTypeInfo &info = getInfo(header.dtype);
  if (info.kind == DTypeKind::Bool) {
    for (char &byte : data)
      byte = byte ? 1 : 0;
  } else if (header.needsByteSwap) {
    size_t width = info.getPartBytes();
    for (char *number = data.begin(); number != data.end(); number += width)
      std::reverse(number, number + width);
  }
}

Expected<NpyArray> subfloor::readNpy(std::unique_ptr<MemoryBuffer> file) {
  StringRef data = file->getBuffer();
  Expected<Header> header = consumeHeader(data);
  if (!header)
    return header.takeError();
  Expected<SubfloorTensor> tensor = describe(*header);
  if (!tensor)
    return tensor.takeError();

  unsigned elementBytes = getInfo(header->dtype).bytes;
  size_t size = getNumElements(*tensor) * elementBytes;
  if (data.size() != size)
    return createStringError(
        formatv("is {0}: expected {1} bytes of data for {2}, but found {3}",
                data.size() < size ? "truncated" : "too long", size,
                formatType(header->dtype, header->shape), data.size()));

  if (header->needsByteSwap || header->dtype == SUBFLOOR_BOOL ||
      !isAddrAligned(Align(elementBytes), data.data())) {
    auto converted = WritableMemoryBuffer::getNewUninitMemBuffer(size);
    if (!converted)
      return errorCodeToError(make_error_code(std::errc::not_enough_memory));
    copy(data, converted->getBufferStart());
    normalize(converted->getBuffer(), *header);
    file = std::move(converted);
    data = file->getBuffer();
  }
  tensor->data = const_cast<char *>(data.data());
  return NpyArray{*tensor, std::move(file)};
}

void subfloor::writeNpy(const SubfloorTensor &tensor, raw_ostream &os) {
  std::string header;
  raw_string_ostream text(header);
  text << "{'descr': '" << (sys::IsBigEndianHost ? '>' : '<')
       << getTypeCode(tensor.dtype) << "', 'fortran_order': False, 'shape': (";
  interleaveComma(getShape(tensor), text);
  text << (tensor.rank == 1 ? "," : "") << "), }";

  constexpr size_t prefixBytes = kMagic.size() + 2 + sizeof(uint16_t);
  header.resize(alignTo(prefixBytes + header.size() + 1, kDataAlignment) -
                    prefixBytes,
                ' ');
  header.back() = '\n';
  os << kMagic << '\1' << '\0';
  support::endian::write<uint16_t>(os, header.size(), endianness::little);
  os << header
     << StringRef(static_cast<const char *>(tensor.data),
                  getNumElements(tensor) * getInfo(tensor.dtype).bytes);
}
