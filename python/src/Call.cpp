//===- Call.cpp - Running compiled code from Python -----------------------===//

#include "Call.h"

#include "subfloor/Runtime/Machine.h"
#include "llvm/ADT/ScopeExit.h"

#include <atomic>
#include <cstring>
#include <ctime>
#include <unistd.h>

using namespace subfloor;
using namespace subfloor::python;

static std::atomic<int32_t> numThreads = 0;

void python::setNumThreads(int32_t count) { numThreads = count; }

int32_t python::getNumThreads() {
  int32_t count = numThreads;
  return count ? count : static_cast<int32_t>(runtime::getDefaultNumThreads());
}

SubfloorContext python::makeContext(const Queue *queue) {
  SubfloorContext context;
  // Clearing all of the error text would be felt in a short call.
  std::memset(&context, 0, offsetof(SubfloorContext, error) + 1);
  context.numThreads = numThreads;
  if (queue) {
    context.device = queue->device;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has it as an integer.
    context.stream = reinterpret_cast<void *>(queue->stream);
  }
  return context;
}

static PyObject *getExceptionType(SubfloorStatus status) {
  switch (status) {
  case SUBFLOOR_DIVISION_BY_ZERO:
    return PyExc_ZeroDivisionError;
  case SUBFLOOR_SHAPE_MISMATCH:
  case SUBFLOOR_BAD_EXTENT:
    return PyExc_ValueError;
  case SUBFLOOR_VALUE_DOES_NOT_FIT:
    return PyExc_OverflowError;
  case SUBFLOOR_OUT_OF_MEMORY:
    return PyExc_MemoryError;
  case SUBFLOOR_DTYPE_MISMATCH:
    return PyExc_TypeError;
  case SUBFLOOR_ASSERTION_FAILED:
    return PyExc_AssertionError;
  case SUBFLOOR_RECURSION_TOO_DEEP:
    return PyExc_RecursionError;
  default:
    return PyExc_RuntimeError;
  }
}

void python::throwError(SubfloorStatus status, std::string_view message) {
  PyErr_SetObject(getExceptionType(status), decode(message).ptr());
  throw nb::python_error();
}

PyObject *python::catchErrors(llvm::function_ref<nb::object()> work) {
  try {
    return work().release().ptr();
  } catch (const std::exception &) {
    // Only a function of nanobind's reaches its translators of exceptions.
    std::exception_ptr thrown = std::current_exception();
    nb::object rethrow =
        nb::cpp_function([&] { std::rethrow_exception(thrown); });
    return PyObject_CallNoArgs(rethrow.ptr());
  }
}

int32_t python::checkRank(size_t rank) {
  if (rank > SUBFLOOR_MAX_RANK)
    throwError(SUBFLOOR_BAD_EXTENT, "the rank is " + std::to_string(rank) +
                                        ", but the limit is " +
                                        std::to_string(SUBFLOOR_MAX_RANK));
  return static_cast<int32_t>(rank);
}

nb::object python::makeTuple(const int64_t *values, int32_t count) {
  nb::object tuple = check(PyTuple_New(count));
  for (int32_t i = 0; i < count; ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(values[i]).release().ptr());
  return tuple;
}

/// Runs `work`, which takes the GIL and must not throw.
template <typename Work>
static void sleepIfEnded(Work work) {
  try {
    work();
  } catch (...) {
    // At exit Python ends a daemon thread by unwinding it, which would touch
    // Python objects without the GIL. Like Python 3.14, let it sleep instead.
    while (true)
      pause();
  }
}

void python::runWithoutGil(llvm::function_ref<void()> work) {
  PyThreadState *thread = PyEval_SaveThread();
  llvm::scope_exit restore(
      [&] { sleepIfEnded([&] { PyEval_RestoreThread(thread); }); });
  work();
}

void python::runWithGil(llvm::function_ref<void()> work) {
  // PyTorch gives up the GIL and takes it back, so `work` may be unwound too.
  sleepIfEnded([&] {
    PyGILState_STATE state = PyGILState_Ensure();
    work();
    PyGILState_Release(state);
  });
}

/// In milliseconds, or 0 if this thread's call has not polled yet.
static thread_local int64_t nextSignalCheck = 0;

int python::checkSignals(const SubfloorContext *) {
  // Winning the GIL from a busy thread takes 5 ms, so we seldom ask for it.
  constexpr int64_t kMillisecondsBetweenChecks = 50;
  timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  if (now < nextSignalCheck)
    return false;
  bool isFirst =
      !std::exchange(nextSignalCheck, now + kMillisecondsBetweenChecks);
  // Python runs signal handlers on the main thread only.
  if (isFirst || gettid() != getpid())
    return false;
  bool hasRaised = false;
  runWithGil([&] { hasRaised = PyErr_CheckSignals() != 0; });
  return hasRaised;
}

void python::run(const Queue *queue,
                 llvm::function_ref<SubfloorStatus(SubfloorContext *)> work,
                 bool isBrief) {
  SubfloorContext context = makeContext(queue);
  SubfloorStatus status = SUBFLOOR_OK;
  if (isBrief)
    status = work(&context);
  else
    runWithoutGil([&] {
      nextSignalCheck = 0;
      status = work(&context);
    });
  if (status == SUBFLOOR_OK)
    return;
  if (PyErr_Occurred())
    throw nb::python_error();
  throwError(status, context.error);
}
