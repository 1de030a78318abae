//===- CommandLine.cpp - What the compiling tools share -------------------===//

#include "subfloor/Tools/CommandLine.h"

#include "subfloor/Tools/OutputFiles.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace subfloor;

CompileFlags::CompileFlags()
    : source(cl::Positional, cl::Required, cl::desc("<.mlir or .mlirbc file>"),
             cl::cat(category)),
      target("target", cl::desc("Where the program computes"),
             cl::values(clEnumValN(Target::CPU, "cpu", "The CPU (default)"),
                        clEnumValN(Target::CUDA, "cuda", "An NVIDIA GPU")),
             cl::init(Target::CPU), cl::cat(category)),
      cpu("cpu", cl::desc("LLVM CPU name (default: this machine's)"),
          cl::value_desc("name"), cl::cat(category)),
      chip("chip",
           cl::desc("GPU architecture (default: the device's, else sm_80)"),
           cl::value_desc("sm_NN"), cl::cat(category)),
      deviceFormat("device-format",
                   cl::desc("Embed kernels as ptx, cubin or bitcode"),
                   cl::init("ptx"), cl::Hidden, cl::cat(category)) {
  // The shared libLLVM registers a --threads of its own, for ThinLTO.
  if (cl::Option *threads = cl::getRegisteredOptions().lookup("threads"))
    threads->removeArgument();
}

void CompileFlags::parse(int argc, char **argv, StringRef overview) {
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, overview);
}

CompileOptions CompileFlags::getOptions() const {
  CompileOptions options;
  options.target = target;
  options.cpu = cpu;
  options.chip = chip;
  options.deviceFormat = deviceFormat;
  return options;
}

Expected<Program> CompileFlags::compile(const CompileOptions &options) const {
  if (!chip.empty() && target != Target::CUDA)
    return createStringError("--chip needs --target=cuda");
  auto buffer = readFile(source);
  if (!buffer)
    return buffer.takeError();
  Expected<Program> program = Program::compile(**buffer, options);
  if (program)
    errs() << program->getWarnings();
  return program;
}

Expected<std::unique_ptr<MemoryBuffer>> subfloor::readFile(StringRef path) {
  auto buffer = MemoryBuffer::getFileOrSTDIN(path, /*IsText=*/false,
                                             /*RequiresNullTerminator=*/false);
  if (!buffer)
    return createFileError(path, buffer.getError());
  return std::move(*buffer);
}

Error subfloor::writeOutput(StringRef path,
                            function_ref<LogicalResult(raw_ostream &)> write) {
  OutputFiles outputs;
  LogicalResult result = success();
  if (Error error =
          outputs.add(path, [&](raw_ostream &os) { result = write(os); }))
    return error;
  return succeeded(result) ? outputs.commit() : createStringError("");
}

int subfloor::reportAndGetExitStatus(Error error) {
  outs().flush();
  if (outs().has_error()) {
    error = joinErrors(std::move(error),
                       createFileError("standard output", outs().error()));
    outs().clear_error();
  }
  if (!error)
    return EXIT_SUCCESS;
  // Running out of memory may have left a temporary file behind.
  sys::RunInterruptHandlers();
  std::string message = toString(std::move(error));
  if (message.empty())
    return EXIT_FAILURE;
  // The compiler's diagnostics carry their own label.
  if (!StringRef(message).contains(": error: "))
    WithColor::error();
  errs() << StringRef(message).rtrim() << '\n';
  return EXIT_FAILURE;
}
