//===- Text.cpp - The functions that return MLIR text ---------------------===//

#include "Bindings.h"
#include "Compile.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "subfloor/Import/Paddle.h"
#include "subfloor/Pipelines/Pipelines.h"
#include "subfloor/Transforms/Upstream/Passes.h"
#include "llvm/Support/SourceMgr.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
using namespace subfloor;
using namespace subfloor::python;
using namespace nb::literals;

/// The text, and what there is to say about it.
using TextAndRemarks = std::pair<std::string, nb::object>;

static LogicalResult runPipeline(llvm::MemoryBufferRef source,
                                 StringRef pipeline, raw_ostream &output,
                                 raw_ostream &diagnostics) {
  static llvm::once_flag once;
  llvm::call_once(once, [] {
    registerTransformsPasses();
    registerPassesAndPipelines();
    replaceUpstreamCanonicalizer();
  });
  DialectRegistry registry;
  registerDialects(registry);
  // Threads of the context's own would not survive a fork.
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(source.getBuffer(),
                                           source.getBufferIdentifier()),
      SMLoc());
  SourceMgrDiagnosticHandler handler(sources, &context, diagnostics);

  PassManager pm(&context, ModuleOp::getOperationName(),
                 OpPassManager::Nesting::Implicit);
  pipeline = pipeline.trim();
  if (pipeline.ends_with(")") && pipeline.consume_front("builtin.module("))
    pipeline = pipeline.drop_back();
  if (failed(parsePassPipeline(pipeline, pm, diagnostics)))
    return failure();
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module || failed(pm.run(*module)))
    return failure();
  module->print(output);
  return success();
}

static TextAndRemarks optimize(const nb::bytes &source, const std::string &name,
                               const std::string &pipeline) {
  llvm::MemoryBufferRef buffer = getBuffer(source, name);
  std::string text, remarks;
  runCompiler([&]() -> llvm::Error {
    llvm::raw_string_ostream output(text), diagnostics(remarks);
    if (failed(runPipeline(buffer, pipeline, output, diagnostics)))
      return llvm::createStringError(remarks);
    return llvm::Error::success();
  });
  return {text, decode(StringRef(remarks).rtrim())};
}

static TextAndRemarks
importProgram(const nb::bytes &file, const std::string &name,
              std::map<std::string, std::vector<int64_t>> inputShapes,
              bool convert) {
  llvm::MemoryBufferRef buffer = getBuffer(file, name);
  PaddleImportOptions options;
  options.inputShapes = std::move(inputShapes);
  options.convert = convert;
  PaddleImport result;
  runCompiler([&] { return importPaddle(buffer, options).moveInto(result); });
  return {result.text, decode(result.summary)};
}

void python::bindText(nb::module_ &module) {
  module.def("optimize", optimize, "source"_a, "name"_a, "pipeline"_a);
  module.def("import_paddle", importProgram, "file"_a, "name"_a,
             "input_shapes"_a, "convert"_a);
}
