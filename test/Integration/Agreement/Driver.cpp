//===- Driver.cpp - Makes the calls that backends.py sends ----------------===//
//
// For code that Python cannot load, because it is for another machine. Every
// call is made under floating-point modes that must not matter (R5).
//
//===----------------------------------------------------------------------===//

#include "subfloor/Support/DTypeInfo.h"

#include <array>
#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <vector>

extern SubfloorEntry entries[];

static int64_t readWord() {
  int64_t word;
  if (std::fread(&word, sizeof(word), 1, stdin) != 1)
    std::exit(EXIT_SUCCESS);
  return word;
}

static void writeWord(int64_t word) {
  std::fwrite(&word, sizeof(word), 1, stdout);
}

static size_t getBytes(const SubfloorTensor &tensor) {
  size_t bytes = subfloor::getInfo(tensor.dtype).bytes;
  for (int dim = 0; dim < tensor.rank; ++dim)
    bytes *= tensor.shape[dim];
  return bytes;
}

static void readTensor(SubfloorContext &context, SubfloorTensor &tensor) {
  tensor.dtype = static_cast<SubfloorDType>(readWord());
  tensor.rank = readWord();
  for (int dim = 0; dim < tensor.rank; ++dim)
    tensor.shape[dim] = readWord();
  if (subfloorAllocate(&context, &tensor) != SUBFLOOR_OK ||
      std::fread(tensor.data, 1, getBytes(tensor), stdin) != getBytes(tensor))
    std::exit(EXIT_FAILURE);
}

static void writeTensor(const SubfloorTensor &tensor) {
  writeWord(tensor.dtype);
  writeWord(tensor.rank);
  for (int dim = 0; dim < tensor.rank; ++dim)
    writeWord(tensor.shape[dim]);
  std::fwrite(tensor.data, 1, getBytes(tensor), stdout);
}

static void setUnusualModes() {
  std::fesetround(FE_DOWNWARD);
#ifdef __aarch64__
  constexpr unsigned kFlushToZero = 1 << 24, kDefaultNaN = 1 << 25;
  std::fenv_t environment;
  std::fegetenv(&environment);
  environment.__fpcr |= kFlushToZero | kDefaultNaN;
  std::fesetenv(&environment);
#endif
}

/// A whole `fenv_t` would also hold the address of x87's latest instruction.
static std::array<unsigned, 3> getModesAndFlags() {
  std::fenv_t state;
  std::fegetenv(&state);
#ifdef __aarch64__
  return {state.__fpcr, state.__fpsr};
#else
  return {state.__control_word, state.__status_word, state.__mxcsr};
#endif
}

int main() {
  setUnusualModes();
  while (true) {
    SubfloorContext context = {};
    SubfloorEntry entry = entries[readWord()];
    std::vector<SubfloorTensor> arguments(readWord()), results(readWord());
    for (SubfloorTensor &argument : arguments)
      readTensor(context, argument);
    auto before = getModesAndFlags();
    if (entry(&context, arguments.data(), results.data()) != SUBFLOOR_OK)
      results.clear();
    if (getModesAndFlags() != before)
      return EXIT_FAILURE;
    std::puts(context.error);
    for (SubfloorTensor &result : results) {
      writeTensor(result);
      subfloorRelease(&context, &result);
    }
    for (SubfloorTensor &argument : arguments)
      subfloorRelease(&context, &argument);
  }
}
