//===- Guard.cpp - Compiling inside somebody else's process ---------------===//
//
// An allocation in MLIR or LLVM fails in one of three ways. `new` throws,
// LLVM's containers call a handler, and a few callers of `malloc` use its null
// result. The handler here throws too, which frees most of what the compiler
// holds. The third way is a crash, which LLVM's crash recovery turns into a
// return.
//
//===----------------------------------------------------------------------===//

#include "subfloor/Support/Guard.h"

#include "subfloor/Support/FloatEnvironment.h"
#include "llvm/Support/CrashRecoveryContext.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include <mutex>

using namespace llvm;
using namespace subfloor;

char OutOfMemoryError::ID;

void OutOfMemoryError::log(raw_ostream &os) const {
  os << "out of memory while compiling";
}

std::error_code OutOfMemoryError::convertToErrorCode() const {
  return std::make_error_code(std::errc::not_enough_memory);
}

/// MLIR recurses over regions, attributes and chains of values. This is eight
/// times the usual stack, and only the pages that are touched cost memory.
constexpr size_t kStackBytes = 64 << 20;
/// The end of the stack that is left inaccessible.
constexpr size_t kFenceBytes = 1 << 20;

/// What runs on this thread's own stack for the compiler, if anything does.
static thread_local function_ref<void()> currentWork;

/// Returns false if there is no memory for the stack. A new thread would do
/// too, but would also reserve an arena of `malloc`, and lose the caller's CUDA
/// device.
static bool runOnLargeStack(function_ref<void()> work) {
  void *stack =
      mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED)
    return false;
  mprotect(stack, kFenceBytes, PROT_NONE);
  ucontext_t caller, callee;
  getcontext(&callee);
  callee.uc_stack.ss_sp = stack;
  callee.uc_stack.ss_size = kStackBytes;
  callee.uc_link = &caller;
  makecontext(&callee, [] { currentWork(); }, 0);
  currentWork = work;
  swapcontext(&caller, &callee);
  currentWork = nullptr;
  munmap(stack, kStackBytes);
  return true;
}

/// Whether a small allocation can fail. Otherwise Linux overcommits memory.
static bool isMemoryLimited() {
  rlimit space, data;
  getrlimit(RLIMIT_AS, &space);
  getrlimit(RLIMIT_DATA, &data);
  return space.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
}

namespace {
/// The handlers belong to the whole process, so they are installed only while
/// some thread compiles.
class FailureHandlers {
public:
  FailureHandlers() {
    std::lock_guard lock(mutex);
    if (users++ == 0)
      install_bad_alloc_error_handler(
          [](void *, const char *, bool) { throw std::bad_alloc(); });
    // Signal handlers can upset a host such as the JVM, so avoid them if we
    // can.
    if (!catchesSignals && isMemoryLimited()) {
      CrashRecoveryContext::Enable();
      catchesSignals = true;
    }
  }
  FailureHandlers(const FailureHandlers &) = delete;
  FailureHandlers &operator=(const FailureHandlers &) = delete;
  ~FailureHandlers() {
    std::lock_guard lock(mutex);
    if (--users > 0)
      return;
    remove_bad_alloc_error_handler();
    if (std::exchange(catchesSignals, false))
      CrashRecoveryContext::Disable();
  }

private:
  static inline std::mutex mutex;
  static inline unsigned users = 0;
  static inline bool catchesSignals = false;
};
} // namespace

/// Returns false if `work` ran out of memory.
static bool runWhileMemoryLasts(function_ref<void()> work) {
  FailureHandlers handlers;
  CrashRecoveryContext recovery;
  bool hasFinished = false;
  errno = 0;
  bool hasCrashed = !recovery.RunSafely([&] {
    try {
      work();
      hasFinished = true;
    } catch (const std::bad_alloc &) {
      hasFinished = false;
    }
  });
  // Any other crash is a bug, and must not pass for a lack of memory.
  if (hasCrashed && errno != ENOMEM)
    CrashRecoveryContext::throwIfCrash(recovery.RetCode);
  return hasFinished;
}

Error subfloor::runGuarded(function_ref<Error()> work) {
  if (currentWork)
    return work();
  std::optional<Error> result;
  bool hasFinished = false;
  if (!runOnLargeStack([&] {
        DefaultFloatEnvironment environment;
        hasFinished = runWhileMemoryLasts([&] { result.emplace(work()); });
      }) ||
      !hasFinished)
    return make_error<OutOfMemoryError>();
  return std::move(*result);
}
