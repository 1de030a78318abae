//===- Paddle.cpp - A saved Paddle program in, MLIR out -------------------===//

#include "subfloor/Import/Paddle.h"

#include "Graph.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "subfloor/Conversion/PaddleToSubfloor.h"
#include "subfloor/Dialect/Paddle/PaddleDialect.h"
#include "subfloor/Dialect/SubfloorDialect.h"
#include "subfloor/Support/Guard.h"
#include "subfloor/Support/Source.h"

using namespace mlir;
using namespace subfloor;
using llvm::createStringError;

static bool isJson(StringRef bytes) {
  // A ProgramDesc starts with a newline and a length, which may spell "{". The
  // next byte is the tag of a block's index, which JSON cannot hold.
  return !bytes.take_front(12).contains('\x08') &&
         bytes.ltrim().take_front().find_first_of("{[") == 0;
}

/// What a file that is no program seems to be.
static StringRef describeOther(StringRef bytes) {
  if (bytes.empty())
    return "the file is empty";
  // Tensors start with their version, 0, and a pickle with its protocol.
  if (bytes.starts_with(StringRef("\0\0\0\0", 4)) || bytes.starts_with("\x80"))
    return "this looks like a weights file (.pdiparams or .pdparams); give the "
           "program, the .json or .pdmodel file saved beside it";
  if (bytes.starts_with("version https://git-lfs"))
    return "this is a Git LFS pointer; fetch the file with 'git lfs pull'";
  if (bytes.starts_with("\r\n"))
    return "corrupt ProgramDesc: it was copied as text, which changed its line "
           "endings";
  return "this is neither a PIR program (.json) nor a ProgramDesc (.pdmodel)";
}

static llvm::Expected<paddle::Graph> readGraph(StringRef bytes,
                                               MLIRContext *context) {
  if (isJson(bytes))
    return paddle::readPir(bytes, context);
  if (bytes.starts_with("\n"))
    return paddle::readProgramDesc(bytes, context);
  return createStringError(describeOther(bytes));
}

static llvm::Expected<PaddleImport>
importFile(llvm::MemoryBufferRef file, const PaddleImportOptions &options) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context
      .loadDialect<func::FuncDialect, paddle::PaddleDialect, SubfloorDialect>();
  llvm::Expected<paddle::Graph> graph = readGraph(file.getBuffer(), &context);
  if (!graph)
    return graph.takeError();
  auto module = paddle::buildFunction(
      std::move(*graph), file.getBufferIdentifier(), options, &context);
  if (!module)
    return module.takeError();

  PaddleImport result;
  if (options.convert)
    result.summary = convertPaddleToSubfloor(
                         cast<func::FuncOp>((*module)->getBody()->front()))
                         .toString();

  std::string problem;
  ScopedDiagnosticHandler handler(
      &context, [&](Diagnostic &diagnostic) { problem = diagnostic.str(); });
  if (failed(verify(**module)))
    return createStringError("the imported program is invalid: " + problem);
  llvm::raw_string_ostream os(result.text);
  (*module)->print(
      os, OpPrintingFlags().assumeVerified().enableDebugInfo().useLocalScope());
  os << '\n';
  return result;
}

llvm::Expected<PaddleImport>
subfloor::importPaddle(llvm::MemoryBufferRef file,
                       const PaddleImportOptions &options) {
  return runGuarded<PaddleImport>([&]() -> llvm::Expected<PaddleImport> {
    auto decoded = decodeSource(file);
    if (!decoded)
      return decoded.takeError();
    llvm::Expected<PaddleImport> result = importFile(**decoded, options);
    if (!result)
      return createStringError(file.getBufferIdentifier() + ": " +
                               llvm::toString(result.takeError()));
    return result;
  });
}
