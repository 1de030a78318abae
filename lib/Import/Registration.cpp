//===- Registration.cpp - The import as one of MLIR's translations --------===//

#include "mlir/IR/Diagnostics.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "subfloor/Import/Paddle.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace subfloor;

namespace {
struct ImportFlags {
  cl::OptionCategory &category;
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

static Error translate(const ImportFlags &flags, MemoryBufferRef file,
                       raw_ostream &os) {
  if (flags.summary && flags.noConvert)
    return createStringError(
        "--summary has nothing to count with --no-convert");
  PaddleImportOptions options;
  options.convert = !flags.noConvert;
  for (StringRef flag : flags.inputShapes)
    if (Error error = addInputShape(options, flag))
      return error;
  Expected<PaddleImport> program = importPaddle(file, options);
  if (!program)
    return program.takeError();
  if (flags.summary)
    errs() << program->summary;
  os << program->text;
  return Error::success();
}

void subfloor::registerPaddleTranslation(cl::OptionCategory &category) {
  static ImportFlags flags{category};
  // The import prints the module itself, as it must keep the locations.
  mlir::TranslateRegistration(
      "import-paddle", "Read a Paddle program, in either format",
      [](const std::shared_ptr<SourceMgr> &sources, raw_ostream &os,
         mlir::MLIRContext *context) -> LogicalResult {
        const MemoryBuffer *file =
            sources->getMemoryBuffer(sources->getMainFileID());
        if (Error error = translate(flags, *file, os))
          return mlir::emitError(mlir::UnknownLoc::get(context),
                                 toString(std::move(error)));
        return success();
      });
}
