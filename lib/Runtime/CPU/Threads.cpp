//===- Threads.cpp - Running work on several threads ----------------------===//

#include "Threads.h"

#include <algorithm>
#include <atomic>
#include <pthread.h>
#include <sched.h>
#include <system_error>
#include <unsupported/Eigen/CXX11/ThreadPool>

using namespace subfloor;

static unsigned getNumCPUs() {
  static const unsigned count = [] {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof(cpus), &cpus) == 0
               ? CPU_COUNT(&cpus)
               : std::max(std::thread::hardware_concurrency(), 1U);
  }();
  return count;
}

unsigned runtime::getNumThreads(const SubfloorContext &context) {
  return context.numThreads > 0
             ? std::min<unsigned>(context.numThreads, getNumCPUs())
             : getNumCPUs();
}

namespace {

/// Goes without a worker that the system refuses, where Eigen would terminate.
/// Its work then falls to the threads that there are.
struct TolerantEnvironment : Eigen::StlThreadEnvironment {
  // NOLINTNEXTLINE(readability-identifier-naming): Eigen's name.
  EnvThread *CreateThread(std::function<void()> body) {
    try {
      return new EnvThread(std::move(body));
    } catch (const std::system_error &) {
      return nullptr;
    }
  }
};

using Pool = Eigen::ThreadPoolTempl<TolerantEnvironment>;

/// Outlives the call, as a worker may wake up when all is done.
struct Job {
  const std::function<void(unsigned, int64_t)> *work;
  int64_t numChunks;
  std::atomic<int64_t> next{0}, finished{0};

  void run(unsigned thread) {
    for (int64_t chunk; (chunk = next++) < numChunks; ++finished)
      (*work)(thread, chunk);
  }
};

} // namespace

/// The pool is never destroyed. A forked child has none of its threads, so it
/// forgets the pool and starts another.
static Pool &getPool() {
  static std::atomic<Pool *> pool;
  static std::atomic<bool> isStarting;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] {
        pool = nullptr;
        isStarting = false;
      });
  if (!pool && !isStarting.exchange(true)) {
    try {
      pool = new Pool(static_cast<int>(getNumCPUs()) - 1);
    } catch (const std::bad_alloc &) {
      isStarting = false;
      throw;
    }
  }
  while (!pool && isStarting)
    std::this_thread::yield();
  return pool ? *pool : getPool();
}

void runtime::parallelFor(unsigned numThreads, int64_t numChunks,
                          const std::function<void(unsigned, int64_t)> &work) {
  auto job = std::make_shared<Job>();
  job->work = &work;
  job->numChunks = numChunks;
  try {
    for (unsigned thread = 1; thread < numThreads && thread < numChunks;
         ++thread)
      getPool().Schedule([job, thread] { job->run(thread); });
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch)
    // The threads that did start, and this one, do the work.
  }
  job->run(0);
  while (job->finished < numChunks)
    std::this_thread::yield();
}
