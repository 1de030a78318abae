//===- subfloor-translate.cpp - Turns a Paddle program into MLIR ----------===//
//
// This is `mlirTranslateMain`, except that a failure keeps the previous output.
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/Diagnostics.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "subfloor/Import/Paddle.h"
#include "subfloor/Tools/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace subfloor;

static Error translate(const mlir::Translation &translation,
                       StringRef inputName, StringRef outputName) {
  auto file = readFile(inputName);
  if (!file)
    return file.takeError();
  auto sources = std::make_shared<SourceMgr>();
  sources->AddNewSourceBuffer(std::move(*file), SMLoc());
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  return writeOutput(outputName, [&](raw_ostream &os) {
    return translation(sources, os, &context);
  });
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  static cl::OptionCategory category("Subfloor options");
  registerPaddleTranslation(category);
  cl::opt<const mlir::Translation *, false, mlir::TranslationParser>
      translation("", cl::desc("The translation to perform"), cl::Required,
                  cl::cat(category));
  cl::opt<std::string> input(cl::Positional, cl::init("-"),
                             cl::desc("<input file>"), cl::cat(category));
  cl::opt<std::string> output("o", cl::desc("Where the MLIR goes"),
                              cl::value_desc("file"), cl::init("-"),
                              cl::cat(category));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Turns a Paddle program into MLIR\n");
  return reportAndGetExitStatus(translate(*translation, input, output));
}
