//===- Compile.cpp - Compiling from Python --------------------------------===//

#include "Compile.h"

#include "subfloor/Support/Guard.h"

#include <nanobind/stl/string.h>

#include <pthread.h>

#include <mutex>
#include <shared_mutex>
#include <thread>

using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;

/// Shared by the threads that compile, so that `fork` and exit can wait for
/// them.
static std::shared_mutex compilerMutex;
static bool hasExited = false;

void python::runCompiler(llvm::function_ref<llvm::Error()> work) {
  std::optional<std::string> failure;
  bool isOutOfMemory = false;
  // Taken under the GIL, so that nothing starts once the interpreter has ended.
  std::shared_lock lock(compilerMutex);
  runWithoutGil([&] {
    std::shared_lock held = std::move(lock);
    llvm::handleAllErrors(runGuarded(work), [&](llvm::ErrorInfoBase &error) {
      failure = error.message();
      isOutOfMemory = error.isA<OutOfMemoryError>();
    });
  });
  if (isOutOfMemory) {
    PyErr_SetString(PyExc_MemoryError, failure->c_str());
    throw nb::python_error();
  }
  if (failure)
    throw CompileError(llvm::StringRef(*failure).rtrim().str());
}

static llvm::Expected<Executable> compileAndLoad(llvm::MemoryBufferRef source,
                                                 const CompileOptions &options,
                                                 std::string &warnings) {
  llvm::Expected<Program> program = Program::compile(source, options);
  if (!program)
    return program.takeError();
  warnings = program->getWarnings().rtrim();
  return Executable::load(std::move(*program));
}

Loaded::Loaded(llvm::MemoryBufferRef source, const CompileOptions &options)
    : isCuda(options.target == Target::CUDA) {
  runCompiler([&] {
    return compileAndLoad(source, options, warnings).moveInto(executable);
  });
}

/// Up to here, giving up the GIL and winning it back costs more than the work.
static constexpr int64_t kMaxBriefSize = 4096;

void python::runKernel(SubfloorEntry entry, const Queue *queue,
                       const SubfloorTensor *arguments, SubfloorTensor *results,
                       int64_t size) {
  run(
      queue,
      [&](SubfloorContext *context) {
        return entry(context, arguments, results);
      },
      /*isBrief=*/!queue && size <= kMaxBriefSize);
}

/// Tests change it, as the mock driver cannot run PTX.
static std::string kernelFormat = CompileOptions().deviceFormat;

static constexpr llvm::StringLiteral kKernelName = "<subfloor>";

void Kernel::adopt(Executable executable) {
  SubfloorEntry none = nullptr;
  if (entry.compare_exchange_strong(none,
                                    executable.getFunctions().front().entry))
    new Executable(std::move(executable));
}

void Kernel::compile(const std::string &source, bool isCuda) {
  CompileOptions options;
  options.target = isCuda ? Target::CUDA : Target::CPU;
  options.deviceFormat = kernelFormat;
  adopt(*Loaded({source, kKernelName}, options).executable);
}

void Kernel::compileAside(std::string source, bool waits) {
  auto work = [this, source = std::move(source)] {
    std::shared_lock lock(compilerMutex);
    if (hasExited)
      return;
    llvm::consumeError(runGuarded([&]() -> llvm::Error {
      std::string warnings;
      llvm::Expected<Executable> executable =
          compileAndLoad({source, kKernelName}, CompileOptions(), warnings);
      if (!executable)
        return executable.takeError();
      adopt(std::move(*executable));
      return llvm::Error::success();
    }));
  };
  try {
    std::thread thread(std::move(work));
    waits ? thread.join() : thread.detach();
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch)
    // The process may start no more threads, which is a failure like others.
  }
}

void Kernel::run(llvm::function_ref<std::string()> getSource,
                 const Queue *queue, const SubfloorTensor *arguments,
                 SubfloorTensor *results, int64_t size) {
  if (!getEntry())
    compile(getSource(), /*isCuda=*/queue != nullptr);
  runKernel(getEntry(), queue, arguments, results, size);
}

void python::bindCompile(nb::module_ &module) {
  // The child has another thread ID, so it cannot unlock, only start afresh.
  pthread_atfork([] { compilerMutex.lock(); }, [] { compilerMutex.unlock(); },
                 [] { new (&compilerMutex) std::shared_mutex; });
  Py_AtExit([] {
    std::lock_guard wait(compilerMutex);
    hasExited = true;
  });

  static nb::handle errorType =
      check(PyErr_NewExceptionWithDoc(
                "subfloor.CompileError",
                "A program was refused. The message holds the diagnostics.",
                PyExc_ValueError, nullptr))
          .release();
  module.attr("CompileError") = errorType;
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *) {
        try {
          std::rethrow_exception(thrown);
        } catch (const CompileError &error) {
          PyErr_SetObject(errorType.ptr(), decode(error.what()).ptr());
        }
      });

  module.def(
      "set_kernel_format",
      [](const std::string &format) { kernelFormat = format; }, "format"_a);
  module.def("get_kernel_format", [] { return kernelFormat; });

  nb::class_<Loaded>(module, "Executable")
      .def(
          "__init__",
          [](Loaded *self, const nb::bytes &source, const std::string &name,
             bool cuda, const std::string &cpu, const std::string &chip,
             const std::string &deviceFormat) {
            CompileOptions options;
            options.target = cuda ? Target::CUDA : Target::CPU;
            options.cpu = cpu;
            options.chip = chip;
            options.deviceFormat = deviceFormat;
            new (self) Loaded(getBuffer(source, name), options);
          },
          "source"_a, "name"_a, "cuda"_a, "cpu"_a, "chip"_a, "device_format"_a)
      .def_prop_ro("warnings",
                   [](const Loaded &self) { return decode(self.warnings); })
      .def("__len__",
           [](const Loaded &self) { return self.getFunctions().size(); });
}
