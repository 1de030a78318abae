//===- subfloor-opt.cpp - mlir-opt with Subfloor built in -----------------===//

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "subfloor/Compiler/Parse.h"
#include "subfloor/Pipelines/Pipelines.h"
#include "subfloor/Support/Guard.h"
#include "subfloor/Support/Source.h"
#include "subfloor/Tools/CommandLine.h"
#include "subfloor/Transforms/Upstream/Passes.h"
#include "llvm/Support/InitLLVM.h"

using namespace llvm;
using namespace subfloor;

static Error optimize(StringRef inputName, StringRef outputName,
                      mlir::DialectRegistry &registry) {
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  // These two options print and stop, so they must not wait for input.
  bool readsInput = !config.shouldShowDialects() && !config.shouldListPasses();
  auto file = readFile(readsInput ? inputName : "/dev/null");
  if (!file)
    return file.takeError();
  auto source = decodeSource(**file);
  if (!source)
    return source.takeError();
  if (Error error = checkNesting(**source, registry))
    return error;
  return writeOutput(outputName, [&](raw_ostream &os) {
    return mlir::MlirOptMain(os, std::move(*source), registry, config);
  });
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPassesAndPipelines();
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  replaceUpstreamCanonicalizer();
  // The threads of MLIR's pool would run outside the guard, so they are opt-in.
  mlir::registerMLIRContextCLOptions();
  static_cast<cl::opt<bool> *>(
      cl::getRegisteredOptions().lookup("mlir-disable-threading"))
      ->setInitialValue(true);
  auto names = mlir::registerAndParseCLIOptions(
      argc, argv, "Subfloor optimizer\n", registry);
  return reportAndGetExitStatus(runGuarded(
      [&] { return optimize(names.first, names.second, registry); }));
}
