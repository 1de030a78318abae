//===- subfloor-translate.cpp - Turns a Paddle program into MLIR ----------===//

#include "subfloor/Import/Paddle.h"
#include "subfloor/Tools/CommandLine.h"
#include "subfloor/Tools/OutputFiles.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace subfloor;

namespace {
struct TranslateFlags {
  cl::OptionCategory category{"Subfloor options"};
  cl::opt<std::string> source{cl::Positional, cl::init("-"),
                              cl::desc("<.json or .pdmodel file>"),
                              cl::cat(category)};
  cl::opt<bool> importPaddle{
      "import-paddle", cl::Required,
      cl::desc("Read a Paddle program, in either format"), cl::cat(category)};
  cl::opt<std::string> output{"o", cl::desc("Where the MLIR goes"),
                              cl::value_desc("file"), cl::init("-"),
                              cl::cat(category)};
  cl::list<std::string> inputShapes{
      "input-shape", cl::desc("Fix an input's shape; ? leaves an extent open"),
      cl::value_desc("name=1x3x48x320"), cl::cat(category)};
  cl::opt<bool> summary{
      "summary",
      cl::desc(
          "Count the ops converted and carried through, on standard error"),
      cl::cat(category)};
  cl::opt<bool> noConvert{"no-convert",
                          cl::desc("Keep every op as a paddle.* op"),
                          cl::cat(category)};
};
} // namespace

static Error addInputShape(PaddleImportOptions &options, StringRef flag) {
  auto refuse = [&](StringRef why) {
    return createStringError("--input-shape '" + flag + "' " + why);
  };
  StringRef badForm = "must have the form name=1x3x48x320";
  if (!flag.contains('='))
    return refuse(badForm);
  auto [name, text] = flag.rsplit('=');
  std::vector<int64_t> shape;
  for (StringRef extent : split(text, 'x')) {
    int64_t &entry = shape.emplace_back(-1);
    if (extent != "?" && (extent.getAsInteger(10, entry) || entry < -1))
      return refuse(badForm);
  }
  if (!options.inputShapes.emplace(name, shape).second)
    return refuse("names an input for the second time");
  return Error::success();
}

static Error translate(const TranslateFlags &flags) {
  if (flags.summary && flags.noConvert)
    return createStringError(
        "--summary has nothing to count with --no-convert");
  PaddleImportOptions options;
  options.convert = !flags.noConvert;
  for (StringRef flag : flags.inputShapes)
    if (Error error = addInputShape(options, flag))
      return error;
  auto file = MemoryBuffer::getFileOrSTDIN(flags.source);
  if (!file)
    return createFileError(flags.source, file.getError());
  Expected<PaddleImport> program = importPaddle(**file, options);
  if (!program)
    return program.takeError();
  if (flags.summary)
    errs() << program->summary;
  OutputFiles outputs;
  if (Error error = outputs.add(flags.output,
                                [&](raw_ostream &os) { os << program->text; }))
    return error;
  return outputs.commit();
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  TranslateFlags flags;
  cl::HideUnrelatedOptions(flags.category);
  cl::ParseCommandLineOptions(argc, argv, "Turns a Paddle program into MLIR\n");
  return reportAndGetExitStatus(translate(flags));
}
