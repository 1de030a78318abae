//===- Threads.cpp - Running work on several threads ----------------------===//

#include "Threads.h"

#include "subfloor/Runtime/Machine.h"
#include "subfloor/Support/FloatEnvironment.h"

#include <algorithm>
#include <atomic>
#include <pthread.h>
#include <sched.h>
#include <system_error>
#include <unistd.h>
#include <unsupported/Eigen/CXX11/ThreadPool>

using namespace subfloor;

namespace {

/// The CPUs that the process may run on. Linux keeps a set for each thread, and
/// its tools take that of the main thread for the process's.
class Affinity {
public:
  static Affinity ofProcess() {
    Affinity affinity;
    sched_getaffinity(getpid(), sizeof(cpus), affinity.cpus);
    return affinity;
  }

  unsigned getNumCPUs() const {
    int count = CPU_COUNT_S(sizeof(cpus), cpus);
    return count ? count : std::max(std::thread::hardware_concurrency(), 1U);
  }

  /// A worker starts with the CPUs of the thread that created it, which may be
  /// fewer, and the process's may have changed since its last job.
  void applyToThisThread() const {
    static thread_local Affinity applied;
    if (CPU_EQUAL_S(sizeof(cpus), cpus, applied.cpus))
      return;
    sched_setaffinity(0, sizeof(cpus), cpus);
    applied = *this;
  }

private:
  /// Linux supports up to 8,192 CPUs.
  cpu_set_t cpus[8192 / CPU_SETSIZE] = {};
};

} // namespace

unsigned runtime::getDefaultNumThreads() {
  static const uint64_t quota = readControlGroupLimits().numCPUs;
  return std::min<uint64_t>(Affinity::ofProcess().getNumCPUs(), quota);
}

unsigned runtime::getNumThreads(const SubfloorContext &context) {
  return context.numThreads > 0
             ? std::min<unsigned>(context.numThreads,
                                  Affinity::ofProcess().getNumCPUs())
             : getDefaultNumThreads();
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

/// The workers share ownership of a job, because one may start only after the
/// others have finished it and the caller has returned.
struct Job {
  const std::function<void(unsigned, int64_t)> *work;
  int64_t numChunks;
  Affinity affinity = Affinity::ofProcess();
  std::atomic<int64_t> next{0}, finished{0};

  void run(unsigned thread) {
    for (int64_t chunk; (chunk = next++) < numChunks; ++finished)
      (*work)(thread, chunk);
  }
};

} // namespace

/// Returns a pool with at least `numWorkers`. A pool is never destroyed, as
/// other calls may be using it when the process gains CPUs and needs a larger
/// one. A forked child has none of its threads, so it forgets the pool.
static Pool &getPool(unsigned numWorkers, const Affinity &affinity) {
  static std::atomic<Pool *> pool;
  static std::atomic<bool> isStarting;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] {
        pool = nullptr;
        isStarting = false;
      });
  auto isLargeEnough = [&] {
    return pool && pool.load()->NumThreads() >= static_cast<int>(numWorkers);
  };
  while (!isLargeEnough()) {
    if (isStarting.exchange(true)) {
      std::this_thread::yield();
      continue;
    }
    try {
      if (!isLargeEnough())
        pool = new Pool(
            static_cast<int>(std::max(numWorkers, affinity.getNumCPUs() - 1)));
    } catch (const std::bad_alloc &) {
      isStarting = false;
      throw;
    }
    isStarting = false;
  }
  return *pool;
}

void runtime::parallelFor(unsigned numThreads, int64_t numChunks,
                          const std::function<void(unsigned, int64_t)> &work) {
  auto job = std::make_shared<Job>();
  job->work = &work;
  job->numChunks = numChunks;
  try {
    for (unsigned thread = 1; thread < numThreads && thread < numChunks;
         ++thread)
      getPool(numThreads - 1, job->affinity).Schedule([job, thread] {
        // A worker inherits the modes of whichever thread created it (R5).
        DefaultFloatEnvironment environment;
        job->affinity.applyToThisThread();
        job->run(thread);
      });
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch)
    // The threads that did start, and this one, do the work.
  }
  job->run(0);
  while (job->finished < numChunks)
    std::this_thread::yield();
}
