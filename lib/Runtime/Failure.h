//===- Failure.h - Errors inside the runtime --------------------*- C++ -*-===//
//
// The runtime throws, as its standard containers do anyway. Every entry point
// catches, so no exception reaches a caller or generated code.
//
//===----------------------------------------------------------------------===//

#ifndef SUBFLOOR_LIB_RUNTIME_FAILURE_H
#define SUBFLOOR_LIB_RUNTIME_FAILURE_H

#include "subfloor/Support/Status.h"

#include <cstdio>
#include <new>

namespace subfloor::runtime {

struct Failure {
  SubfloorStatus status;
  std::string message;
  /// Null stands for the location of whatever called the runtime.
  const char *location = nullptr;
};

[[noreturn]] inline void fail(SubfloorStatus status, std::string_view detail) {
  throw Failure{status, formatError(status, detail)};
}

/// Sets the context's error text, and returns `status`.
inline SubfloorStatus report(SubfloorContext &context, SubfloorStatus status,
                             std::string_view location,
                             std::string_view message) noexcept {
  // A long path gives way, so that the message itself is never cut off.
  constexpr size_t kMaxLocation = SUBFLOOR_MAX_ERROR_LENGTH / 2;
  if (location.size() > kMaxLocation)
    location.remove_prefix(location.size() - kMaxLocation);
  std::snprintf(context.error, sizeof(context.error), "%.*s%s%.*s",
                static_cast<int>(location.size()), location.data(),
                location.empty() ? "" : ": ", static_cast<int>(message.size()),
                message.data());
  return status;
}

/// Runs `work`, and turns what it throws into a status and an error text.
template <typename Work>
SubfloorStatus capture(SubfloorContext &context, const char *location,
                       Work work) noexcept {
  try {
    work();
    return SUBFLOOR_OK;
  } catch (const Failure &failure) {
    return report(context, failure.status,
                  failure.location ? failure.location : location,
                  failure.message);
  } catch (const std::bad_alloc &) {
    return report(context, SUBFLOOR_OUT_OF_MEMORY, location,
                  kStatusNames[SUBFLOOR_OUT_OF_MEMORY]);
  }
}

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_FAILURE_H
