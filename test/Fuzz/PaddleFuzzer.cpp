//===- PaddleFuzzer.cpp - Feeds arbitrary bytes to the Paddle importer ----===//

#include "subfloor/Import/Paddle.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"

#include <random>

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

/// Replaces one extent or integer attribute of a PIR program by an awkward one.
static void changeNumber(std::string &json, std::minstd_rand &random) {
  static constexpr int64_t kNumbers[] = {
      -5, -2, -1,        0,         1,         2,         3,        5,
      64, 65, 1LL << 32, INT32_MIN, INT32_MAX, INT64_MIN, INT64_MAX};
  std::vector<size_t> starts;
  for (size_t i = 1; i < json.size(); ++i) {
    llvm::StringRef before(json.data(), i);
    if ((llvm::isDigit(json[i]) || json[i] == '-') &&
        (before.back() == '[' || before.back() == ',' ||
         before.ends_with("\"D\":")))
      starts.push_back(i);
  }
  if (starts.empty())
    return;
  size_t start = starts[random() % starts.size()];
  json.replace(start, json.find_first_of(",]}", start) - start,
               std::to_string(kNumbers[random() % std::size(kNumbers)]));
}

/// Changing bytes seldom leaves JSON whole, so most changes to it keep the
/// syntax. That takes them past the reader, to the patterns and the shape
/// rules.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || data[0] != '{' || random() % 4 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  std::string json(data, data + size);
  changeNumber(json, random);
  size = std::min(json.size(), maxSize);
  std::copy_n(json.begin(), size, data);
  return size;
}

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
