//===- PaddleFuzzer.cpp - Feeds arbitrary bytes to the Paddle importer ----===//

#include "subfloor/Import/Paddle.h"
#include "llvm/Support/ErrorHandling.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::StringRef bytes(reinterpret_cast<const char *>(data), size);
  auto program = subfloor::importPaddle({bytes, "input"});
  if (program)
    return 0;
  // Any file is either refused by a reader or turned into valid IR.
  std::string message = llvm::toString(program.takeError());
  if (llvm::StringRef(message).starts_with(
          "input: the imported program is invalid"))
    llvm::report_fatal_error(llvm::StringRef(message));
  return 0;
}
