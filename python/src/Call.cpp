//===- Call.cpp - Running compiled code from Python -----------------------===//

#include "Call.h"

#include "llvm/ADT/ScopeExit.h"

#include <cstring>
#include <unistd.h>

using namespace subfloor;
using namespace subfloor::python;

/// Guarded by the GIL.
static int32_t numThreads = 0;

void python::setNumThreads(int32_t count) { numThreads = count; }

int32_t python::getNumThreads() { return numThreads; }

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
  default:
    return PyExc_RuntimeError;
  }
}

void python::throwError(SubfloorStatus status, std::string_view message) {
  PyErr_SetObject(getExceptionType(status), decode(message).ptr());
  throw nb::python_error();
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

void python::runWithoutGil(llvm::function_ref<void()> work) {
  PyThreadState *thread = PyEval_SaveThread();
  llvm::scope_exit restore([&] {
    try {
      PyEval_RestoreThread(thread);
    } catch (...) {
      // At exit Python ends a daemon thread by unwinding it, which would touch
      // Python objects without the GIL. Like Python 3.14, let it sleep instead.
      while (true)
        pause();
    }
  });
  work();
}

void python::run(const Queue *queue,
                 llvm::function_ref<SubfloorStatus(SubfloorContext *)> work,
                 bool isBrief) {
  SubfloorContext context = makeContext(queue);
  SubfloorStatus status = SUBFLOOR_OK;
  if (isBrief)
    status = work(&context);
  else
    runWithoutGil([&] { status = work(&context); });
  if (status != SUBFLOOR_OK)
    throwError(status, context.error);
}
