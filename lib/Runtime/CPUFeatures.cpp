//===- CPUFeatures.cpp - The instructions that this CPU lacks -------------===//
//
// The tables have the features that LLVM 22 uses for ordinary code. They leave
// out those that only an intrinsic or the operating system uses, as virtual
// machines hide many of these. The runtime cannot link LLVM to ask it, and
// `__builtin_cpu_supports` knows too few of the names.
//
//===----------------------------------------------------------------------===//

#include "subfloor/Runtime/CPUFeatures.h"

#include "Failure.h"
#include "subfloor/Runtime/ABI.h"

#include <cstring>

#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

using namespace subfloor;

#ifdef __x86_64__

static std::vector<std::string_view> findAbsentFeatures() {
  struct Leaf {
    Leaf(unsigned leaf, unsigned subleaf) {
      __get_cpuid_count(leaf, subleaf, &eax, &ebx, &ecx, &edx);
    }
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  };
  const Leaf basic(1, 0), extended(0x80000001, 0), newer(7, 0), newest(7, 1),
      avx10(0x24, 0);
  auto bit = [](unsigned word, unsigned index) -> bool {
    return word >> index & 1;
  };

  // Registers can be used only if the operating system saves them.
  unsigned saved = 0;
  if (bit(basic.ecx, 27))
    asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  bool ymm = (saved & 0x06) == 0x06, zmm = (saved & 0xE6) == 0xE6;

  const std::pair<std::string_view, bool> features[] = {
      {"sse3", bit(basic.ecx, 0)},
      {"ssse3", bit(basic.ecx, 9)},
      {"sse4.1", bit(basic.ecx, 19)},
      {"sse4.2", bit(basic.ecx, 20)},
      {"sse4a", bit(extended.ecx, 6)},
      {"sahf", bit(extended.ecx, 0)},
      {"popcnt", bit(basic.ecx, 23)},
      {"lzcnt", bit(extended.ecx, 5)},
      {"movbe", bit(basic.ecx, 22)},
      {"bmi", bit(newer.ebx, 3)},
      {"bmi2", bit(newer.ebx, 8)},
      {"tbm", bit(extended.ecx, 21)},
      {"gfni", bit(newer.ecx, 8)},
      {"avx", ymm && bit(basic.ecx, 28)},
      {"avx2", ymm && bit(newer.ebx, 5)},
      {"f16c", ymm && bit(basic.ecx, 29)},
      {"fma", ymm && bit(basic.ecx, 12)},
      {"fma4", ymm && bit(extended.ecx, 16)},
      {"xop", ymm && bit(extended.ecx, 11)},
      {"avxifma", ymm && bit(newest.eax, 23)},
      {"avxneconvert", ymm && bit(newest.edx, 5)},
      {"avxvnni", ymm && bit(newest.eax, 4)},
      {"avxvnniint8", ymm && bit(newest.edx, 4)},
      {"avxvnniint16", ymm && bit(newest.edx, 10)},
      {"avx512f", zmm && bit(newer.ebx, 16)},
      {"avx512bw", zmm && bit(newer.ebx, 30)},
      {"avx512cd", zmm && bit(newer.ebx, 28)},
      {"avx512dq", zmm && bit(newer.ebx, 17)},
      {"avx512vl", zmm && bit(newer.ebx, 31)},
      {"avx512bf16", zmm && bit(newest.eax, 5)},
      {"avx512bitalg", zmm && bit(newer.ecx, 12)},
      {"avx512fp16", zmm && bit(newer.edx, 23)},
      {"avx512ifma", zmm && bit(newer.ebx, 21)},
      {"avx512vbmi", zmm && bit(newer.ecx, 1)},
      {"avx512vbmi2", zmm && bit(newer.ecx, 6)},
      {"avx512vnni", zmm && bit(newer.ecx, 11)},
      {"avx512vpopcntdq", zmm && bit(newer.ecx, 14)},
      {"avx10.1", zmm && bit(newest.edx, 19)},
      {"avx10.2", zmm && bit(newest.edx, 19) && (avx10.ebx & 0xFF) >= 2},
      // This stands for all of APX.
      {"egpr", bit(saved, 19) && bit(newest.edx, 21)},
  };
  std::vector<std::string_view> absent;
  for (auto [name, isPresent] : features)
    if (!isPresent)
      absent.push_back(name);
  return absent;
}

#else

static std::vector<std::string_view> findAbsentFeatures() {
  // The bits are those of Linux's <asm/hwcap.h> for AArch64.
  constexpr struct {
    std::string_view name;
    unsigned word, bit;
  } kFeatures[] = {
      {"fullfp16", AT_HWCAP, 10},  {"rdm", AT_HWCAP, 12},
      {"complxnum", AT_HWCAP, 14}, {"sha3", AT_HWCAP, 17},
      {"dotprod", AT_HWCAP, 20},   {"sve", AT_HWCAP, 22},
      {"fp16fml", AT_HWCAP, 23},   {"sve2", AT_HWCAP2, 1},
      {"fptoint", AT_HWCAP2, 8},   {"i8mm", AT_HWCAP2, 13},
      {"bf16", AT_HWCAP2, 14},     {"cssc", AT_HWCAP2, 34},
      {"mops", AT_HWCAP2, 43},
  };
  std::vector<std::string_view> absent;
  for (auto [name, word, bit] : kFeatures)
    if (!(getauxval(word) >> bit & 1))
      absent.push_back(name);
  return absent;
}

#endif

const std::vector<std::string_view> &runtime::getAbsentFeatures() {
  // Never destroyed: a daemon thread may make a call while the process exits.
  static const auto &absent =
      *new std::vector<std::string_view>(findAbsentFeatures());
  return absent;
}

std::string runtime::listAbsentFeatures(std::string_view features) {
  std::string needed = "," + std::string(features) + ",", list;
  for (std::string_view name : getAbsentFeatures())
    if (needed.find("," + std::string(name) + ",") != std::string::npos)
      list.append(list.empty() ? "" : ", ").append(name);
  return list;
}

/// The index of the last of `cpus` whose code runs here.
static int32_t chooseCPU(const char *cpus) {
  int32_t choice = -1;
  for (int32_t index = 0; *cpus; ++index) {
    const char *features = cpus + std::strlen(cpus) + 1;
    std::string absent = runtime::listAbsentFeatures(features);
    if (absent.empty())
      choice = index;
    else if (index == 0)
      runtime::fail(SUBFLOOR_UNSUPPORTED_CPU,
                    "the program was compiled for " + std::string(cpus) +
                        ", but this CPU has no " + absent);
    cpus = features + std::strlen(features) + 1;
  }
  return choice;
}

SubfloorStatus runtime::subfloorRtChooseCPU(SubfloorContext *context,
                                            const char *location,
                                            const char *cpus,
                                            std::atomic<int32_t> *choice) {
  // Threads that race here all store the same number.
  if (choice->load(std::memory_order_relaxed) >= 0)
    return SUBFLOOR_OK;
  return capture(*context, location, [&] {
    choice->store(chooseCPU(cpus), std::memory_order_relaxed);
  });
}
