//===- Launch.cpp - Running a kernel on either side -----------------------===//

#include "Launch.h"

#include "Frame.h"

#include <cstring>

using namespace subfloor::runtime;

static const char *skipStrings(const char *text, int32_t count) {
  for (; count > 0; --count)
    text += std::strlen(text) + 1;
  return text;
}

static HostKernel asFunction(const void *code) {
  return reinterpret_cast<HostKernel>(const_cast<void *>(code));
}

std::optional<Failure> Frame::launch(const Kernel &kernel, LoopNest &nest,
                                     const char *checkLocations) {
  const KernelLayout &layout = *kernel.layout;
  nest.simplify();
  int32_t failure = 0;
  if (!kernel.image) {
    failure =
        launchOnHost(context, layout, nest,
                     {asFunction(kernel.general), asFunction(kernel.uniform),
                      asFunction(kernel.columnwise)});
  } else {
    Origin origins[kMaxOperands] = {};
    for (unsigned i = 0; i < layout.numOperands; ++i) {
      if (layout.kinds[i] == OperandKind::Value)
        continue;
      origins[i].place = getPlace(nest.operands[i].data);
      origins[i].isHostArgument =
          origins[i].place != SUBFLOOR_GPU &&
          overlapsArgument(nest.getSpan(i, layout.elementBytes[i]));
    }
    failure = launchOnDevice(context, kernel, nest, origins);
  }
  if (failure == 0)
    return std::nullopt;
  const char *check = skipStrings(kernel.checks, failure - 1);
  return Failure{static_cast<SubfloorStatus>(*check), check + 1,
                 checkLocations ? skipStrings(checkLocations, failure - 1)
                                : nullptr};
}
