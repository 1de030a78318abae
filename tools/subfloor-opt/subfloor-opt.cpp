//===- subfloor-opt.cpp - mlir-opt with Subfloor built in -----------------===//

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "subfloor/Pipelines/Pipelines.h"
#include "subfloor/Support/Source.h"
#include "subfloor/Transforms/Upstream/Passes.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  DialectRegistry registry;
  subfloor::registerDialects(registry);
  subfloor::registerPassesAndPipelines();
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllPasses();
  subfloor::replaceUpstreamCanonicalizer();
  auto [inputName, outputName] =
      registerAndParseCLIOptions(argc, argv, "Subfloor optimizer\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  // These two options print and stop, so they must not wait for input.
  bool readsInput = !config.shouldShowDialects() && !config.shouldListPasses();

  std::string error;
  auto input = readsInput ? openInputFile(inputName, &error)
                          : llvm::MemoryBuffer::getMemBuffer("");
  auto output = input ? openOutputFile(outputName, &error) : nullptr;
  if (!output) {
    llvm::errs() << error << '\n';
    return EXIT_FAILURE;
  }
  auto source = llvm::MemoryBuffer::getMemBuffer(
      subfloor::dropByteOrderMark(input->getBuffer()),
      input->getBufferIdentifier());
  if (failed(MlirOptMain(output->os(), std::move(source), registry, config)))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
