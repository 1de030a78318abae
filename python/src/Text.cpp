//===- Text.cpp - The functions that return MLIR text ---------------------===//

#include "Bindings.h"
#include "Compile.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "subfloor/Compiler/Parse.h"
#include "subfloor/Import/Paddle.h"
#include "subfloor/Pipelines/Pipelines.h"
#include "subfloor/Transforms/Upstream/Passes.h"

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

static llvm::Error parsePipeline(StringRef text, OpPassManager &pipeline) {
  static llvm::once_flag once;
  llvm::call_once(once, [] {
    registerTransformsPasses();
    registerPassesAndPipelines();
    replaceUpstreamCanonicalizer();
  });
  text = text.trim();
  if (text.ends_with(")") && text.consume_front("builtin.module("))
    text = text.drop_back();
  std::string problem;
  llvm::raw_string_ostream os(problem);
  if (failed(parsePassPipeline(text, pipeline, os)))
    return llvm::createStringError(problem);
  return llvm::Error::success();
}

static TextAndRemarks optimize(const nb::bytes &source, const std::string &name,
                               const std::string &pipelineText) {
  llvm::MemoryBufferRef buffer = getBuffer(source, name);
  std::string text, remarks;
  auto runAndPrint = [&](ModuleOp module) -> LogicalResult {
    PassManager pm(module->getName(), OpPassManager::Nesting::Implicit);
    if (llvm::Error error = parsePipeline(pipelineText, pm))
      return emitError(UnknownLoc::get(module.getContext()),
                       toString(std::move(error)));
    if (failed(pm.run(module)))
      return failure();
    llvm::raw_string_ostream os(text);
    module.print(os);
    return success();
  };
  runCompiler(
      [&] { return withParsedSource(buffer, runAndPrint).moveInto(remarks); });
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
