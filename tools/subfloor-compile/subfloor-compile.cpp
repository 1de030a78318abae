//===- subfloor-compile.cpp - Compiles a program ahead of time ------------===//

#include "subfloor/Codegen/TargetMachine.h"
#include "subfloor/Tools/CHeader.h"
#include "subfloor/Tools/CommandLine.h"
#include "subfloor/Tools/Link.h"
#include "subfloor/Tools/OutputFiles.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

using namespace llvm;
using namespace subfloor;

namespace {
enum class Emit { LLVMIR, Assembly, PTX, Object, Shared };

struct AheadOfTimeFlags : CompileFlags {
  AheadOfTimeFlags() {
    cpu.setInitialValue(kPortableCPU.str());
    cpu.setDescription(
        "LLVM CPU name, or host (default: portable, which runs on any)");
  }

  cl::opt<Emit> emit{
      "emit", cl::Required, cl::desc("What to write"), cl::cat(category),
      cl::values(clEnumValN(Emit::LLVMIR, "llvm", "Optimised LLVM IR"),
                 clEnumValN(Emit::Assembly, "asm", "Assembly for the CPU"),
                 clEnumValN(Emit::PTX, "ptx", "The GPU kernels"),
                 clEnumValN(Emit::Object, "obj", "An object file"),
                 clEnumValN(Emit::Shared, "shared",
                            "A shared library that includes the runtime"))};
  cl::opt<std::string> output{
      "o", cl::desc("The output file (default for text: printed)"),
      cl::value_desc("file"), cl::init("-"), cl::cat(category)};
  cl::opt<std::string> header{"header", cl::desc("Also write a C header"),
                              cl::value_desc("file"), cl::cat(category)};
  cl::opt<std::string> triple{
      "triple", cl::desc("The machine to compile for (default: this one)"),
      cl::value_desc("triple"), cl::cat(category)};
  cl::opt<std::string> symbolPrefix{
      "symbol-prefix", cl::desc("Starts each C name (default: subfloor_)"),
      cl::value_desc("prefix"), cl::init(CompileOptions().symbolPrefix),
      cl::cat(category)};
  cl::opt<bool> cubin{
      "cubin", cl::desc("Embed kernels assembled by the CUDA Toolkit, not PTX"),
      cl::cat(category)};
  cl::opt<std::string> runtime{
      "runtime", cl::desc("The runtime that --emit=shared links in"),
      cl::value_desc("libSubfloorRuntime.a"), cl::cat(category)};
};
} // namespace

static Error checkFlags(const AheadOfTimeFlags &flags) {
  bool isBinary = flags.emit == Emit::Object || flags.emit == Emit::Shared;
  if (isBinary && !flags.output.getNumOccurrences())
    return createStringError("name the output file with -o");
  if (flags.target != Target::CUDA && (flags.emit == Emit::PTX || flags.cubin))
    return createStringError("%s needs --target=cuda",
                             flags.cubin ? "--cubin" : "--emit=ptx");
  if (flags.cubin && flags.emit == Emit::PTX)
    return createStringError("--cubin leaves no PTX for --emit=ptx");
  if (sys::fs::equivalent(flags.source, flags.output) ||
      sys::fs::equivalent(flags.source, flags.header))
    return createFileError(flags.source,
                           createStringError("is both source and output"));
  return Error::success();
}

static OutputKind getOutputKind(Emit emit) {
  return emit == Emit::LLVMIR     ? OutputKind::LLVMIR
         : emit == Emit::Assembly ? OutputKind::Assembly
         : emit == Emit::PTX      ? OutputKind::PTX
                                  : OutputKind::Object;
}

static Expected<std::unique_ptr<MemoryBuffer>>
generate(Program program, const AheadOfTimeFlags &flags) {
  auto code = std::move(program).emit(getOutputKind(flags.emit));
  if (!code)
    return code.takeError();
  if (flags.emit != Emit::Shared)
    return std::make_unique<SmallVectorMemoryBuffer>(std::move(*code));
  Expected<std::string> runtime =
      flags.runtime.empty() ? findRuntimeArchive() : flags.runtime.getValue();
  if (!runtime)
    return runtime.takeError();
  return linkSharedLibrary({code->data(), code->size()}, *runtime);
}

static Error compileToFiles(const AheadOfTimeFlags &flags) {
  if (Error error = checkFlags(flags))
    return error;
  CompileOptions options = flags.getOptions();
  options.triple = flags.triple;
  options.symbolPrefix = flags.symbolPrefix;
  if (flags.cubin)
    options.deviceFormat = "cubin";
  Expected<Program> program = flags.compile(options);
  if (!program)
    return program.takeError();

  OutputFiles outputs;
  if (!flags.header.empty())
    if (Error error = outputs.add(flags.header, [&](raw_ostream &os) {
          writeCHeader(program->getFunctions(), os);
        }))
      return error;
  auto code = generate(std::move(*program), flags);
  if (!code)
    return code.takeError();
  if (Error error = outputs.add(
          flags.output, [&](raw_ostream &os) { os << (*code)->getBuffer(); }))
    return error;
  return outputs.commit();
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  AheadOfTimeFlags flags;
  flags.parse(argc, argv, "Compiles a Subfloor program ahead of time\n");
  return reportAndGetExitStatus(compileToFiles(flags));
}
