//===- Threads.h - Running work on several threads --------------*- C++ -*-===//

#ifndef SUBFLOOR_LIB_RUNTIME_CPU_THREADS_H
#define SUBFLOOR_LIB_RUNTIME_CPU_THREADS_H

#include "subfloor-c/Runtime.h"

#include <functional>

namespace subfloor::runtime {

/// How many threads a call with this context may use. It asks the system.
unsigned getNumThreads(const SubfloorContext &context);

/// Calls `work(thread, chunk)` for each chunk, on the calling thread and up to
/// `numThreads - 1` others. `work` must not throw.
void parallelFor(unsigned numThreads, int64_t numChunks,
                 const std::function<void(unsigned, int64_t)> &work);

} // namespace subfloor::runtime

#endif // SUBFLOOR_LIB_RUNTIME_CPU_THREADS_H
