//===- Source.cpp - Text as editors save it -------------------------------===//

#include "subfloor/Support/Source.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

/// Enough for any resource that bytecode holds, in practice.
constexpr Align kAlignment = Align::Constant<64>();

Expected<std::unique_ptr<MemoryBuffer>>
subfloor::decodeSource(MemoryBufferRef file) {
  StringRef bytes = file.getBuffer(), name = file.getBufferIdentifier();
  // Bytecode may be gigabytes of constants, and needs no zero at its end.
  if (mlir::isBytecode(file) && isAddrAligned(kAlignment, bytes.data()))
    return MemoryBuffer::getMemBuffer(file, /*RequiresNullTerminator=*/false);

  std::string utf8;
  if (ArrayRef raw(bytes.data(), bytes.size()); hasUTF16ByteOrderMark(raw)) {
    // The converter reads whole code units, which `file` may not align.
    std::vector<UTF16> units(bytes.size() / 2);
    std::memcpy(units.data(), bytes.data(), 2 * units.size());
    if (bytes.size() % 2 || !convertUTF16ToUTF8String(units, utf8))
      return createStringError(name +
                               ": the UTF-16 text is truncated or corrupt");
    bytes = utf8;
  }
  bytes.consume_front("\xEF\xBB\xBF");

  auto copy = WritableMemoryBuffer::getNewUninitMemBuffer(bytes.size(), name,
                                                          kAlignment);
  if (!copy)
    report_bad_alloc_error("cannot copy the source");
  llvm::copy(bytes, copy->getBufferStart());
  return copy;
}
