//===- subfloor-run.cpp - Compiles a program and runs it on .npy files ----===//

#include "subfloor/Support/Guard.h"
#include "subfloor/Tools/CommandLine.h"
#include "subfloor/Tools/Run.h"
#include "llvm/Support/InitLLVM.h"

using namespace llvm;
using namespace subfloor;

namespace {
struct RunFlags : CompileFlags {
  cl::opt<std::string> entry{
      "entry", cl::desc("The function to call (default: main)"),
      cl::value_desc("name"), cl::init("main"), cl::cat(category)};
  cl::list<std::string> inputs{"input", cl::desc("The next argument"),
                               cl::value_desc("a.npy"), cl::cat(category)};
  cl::list<std::string> outputs{
      "output", cl::desc("Where the next result goes (default: printed)"),
      cl::value_desc("r.npy"), cl::cat(category)};
  cl::opt<int32_t> threads{"threads",
                           cl::desc("CPU threads (default: one for each CPU)"),
                           cl::value_desc("N"), cl::cat(category)};
  cl::opt<unsigned> repeat{
      "repeat", cl::desc("Call N more times and report the median time"),
      cl::value_desc("N"), cl::cat(category)};
};
} // namespace

static Error compileAndRun(RunFlags &flags) {
  if (flags.threads < 0)
    return createStringError("--threads cannot be negative");
  Expected<Program> program = flags.compile(flags.getOptions());
  if (!program)
    return program.takeError();
  Expected<Executable> executable = runGuarded<Executable>(
      [&] { return Executable::load(std::move(*program)); });
  if (!executable)
    return executable.takeError();
  auto function = executable->lookup(flags.entry);
  if (!function)
    return function.takeError();
  return runOnFiles(*function, {flags.target, flags.inputs, flags.outputs,
                                flags.threads, flags.repeat});
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  RunFlags flags;
  flags.parse(argc, argv, "Compiles a Subfloor program and runs it\n");
  return reportAndGetExitStatus(compileAndRun(flags));
}
