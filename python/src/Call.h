//===- Call.h - Running compiled code from Python ---------------*- C++ -*-===//

#ifndef SUBFLOOR_PYTHON_CALL_H
#define SUBFLOOR_PYTHON_CALL_H

#include "NumPy.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <string_view>

namespace subfloor::python {

/// Where CUDA work goes. Wherever one is passed, null means the CPU.
struct Queue {
  int32_t device = 0;
  /// As DLPack numbers them, so 1 is the default stream.
  uintptr_t stream = 1;
  /// Keeps the stream alive.
  nb::object owner;
};

/// The threads of each call from now on; 0 restores the default.
void setNumThreads(int32_t count);
int32_t getNumThreads();

SubfloorContext makeContext(const Queue *queue);

/// Names and messages quote the source, which may hold any bytes.
inline nb::object decode(std::string_view text) {
  return check(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

/// Throws the Python exception that goes with a status other than success.
[[noreturn]] void throwError(SubfloorStatus status, std::string_view message);

/// For a function that Python calls without nanobind. Returns the result of
/// `work`, or null with what it threw as Python's error.
PyObject *catchErrors(llvm::function_ref<nb::object()> work);

/// Throws past the limit of S1.
int32_t checkRank(size_t rank);

nb::object makeTuple(const int64_t *values, int32_t count);

void runWithoutGil(llvm::function_ref<void()> work);

/// For the runtime's callbacks. An error that `work` leaves set is the one that
/// `run` throws if the call then fails.
void runWithGil(llvm::function_ref<void()> work);

/// A `SubfloorInterruptCheck` that runs Python's signal handlers, and ends the
/// call if one raises.
int checkSignals(const SubfloorContext *);

/// Runs `work` in a new context, without the GIL unless it `isBrief`, and
/// throws if it fails.
void run(const Queue *queue,
         llvm::function_ref<SubfloorStatus(SubfloorContext *)> work,
         bool isBrief = false);

} // namespace subfloor::python

#endif // SUBFLOOR_PYTHON_CALL_H
