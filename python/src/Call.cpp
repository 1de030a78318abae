//===- Call.cpp - Running compiled code from Python -----------------------===//

#include "Call.h"

using namespace subfloor;
using namespace subfloor::python;

/// Guarded by the GIL.
static int32_t numThreads = 0;

void python::setNumThreads(int32_t count) { numThreads = count; }

int32_t python::getNumThreads() { return numThreads; }

SubfloorContext python::makeContext(const Queue *queue) {
  SubfloorContext context = {};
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

void python::run(const Queue *queue,
                 llvm::function_ref<SubfloorStatus(SubfloorContext *)> work,
                 bool isBrief) {
  SubfloorContext context = makeContext(queue);
  // Not a scope guard: a daemon thread that asks for the GIL at exit is
  // unwound, which would abort the process from within a destructor.
  PyThreadState *thread = isBrief ? nullptr : PyEval_SaveThread();
  SubfloorStatus status = work(&context);
  if (thread)
    PyEval_RestoreThread(thread);
  if (status != SUBFLOOR_OK)
    throwError(status, context.error);
}
