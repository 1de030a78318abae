//===- NpyFuzzer.cpp - Any bytes give an array or an error ----------------===//

#include "subfloor/Tools/Npy.h"
#include "subfloor/Tools/TensorText.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // Not a copy, so that a read past the end is seen.
  llvm::StringRef bytes(reinterpret_cast<const char *>(data), size);
  auto array = subfloor::readNpy(llvm::MemoryBuffer::getMemBuffer(
      bytes, "", /*RequiresNullTerminator=*/false));
  if (!llvm::errorToBool(array.takeError()))
    subfloor::printTensor(array->tensor, llvm::nulls());
  return 0;
}
