//===- CPUFeatures.h - The instructions that this CPU lacks -----*- C++ -*-===//

#ifndef SUBFLOOR_RUNTIME_CPUFEATURES_H
#define SUBFLOOR_RUNTIME_CPUFEATURES_H

#include <string>
#include <string_view>
#include <vector>

namespace subfloor::runtime {

/// LLVM's names of the features that generated code could use, but that this
/// CPU or its operating system does not offer.
const std::vector<std::string_view> &getAbsentFeatures();

/// Those of the comma-separated `features` that are absent, as in "avx, avx2".
std::string listAbsentFeatures(std::string_view features);

} // namespace subfloor::runtime

#endif // SUBFLOOR_RUNTIME_CPUFEATURES_H
