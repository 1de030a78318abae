//===- Parse.cpp - Reading a program within limits ------------------------===//

#include "subfloor/Compiler/Parse.h"

#include "Nesting.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "subfloor/Pipelines/Pipelines.h"
#include "subfloor/Support/Guard.h"
#include "subfloor/Support/Source.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace subfloor;
using llvm::Error;
using llvm::Expected;
using llvm::MemoryBufferRef;

static std::shared_ptr<llvm::SourceMgr> manage(MemoryBufferRef source) {
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(source, !isBytecode(source)), SMLoc());
  return sources;
}

/// The verifier has to wait until the nesting is known to be within the limit.
static OwningOpRef<ModuleOp>
parseUnverified(const std::shared_ptr<llvm::SourceMgr> &sources,
                MLIRContext &context) {
  return parseSourceFile<ModuleOp>(
      sources, ParserConfig(&context, /*verifyAfterParse=*/false));
}

static Expected<std::string>
parseAndUse(MemoryBufferRef source, function_ref<LogicalResult(ModuleOp)> use) {
  if (!isBytecode(source))
    if (Error error = checkTextNesting(source))
      return error;

  DialectRegistry registry;
  registerDialects(registry);
  // Threads would cost more to start than they save, and not survive a fork.
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  std::shared_ptr<llvm::SourceMgr> sources = manage(source);
  std::string diagnostics;
  llvm::raw_string_ostream os(diagnostics);
  SourceMgrDiagnosticHandler handler(*sources, &context, os);

  OwningOpRef<ModuleOp> module = parseUnverified(sources, context);
  if (module && isBytecode(source))
    if (Error error = checkModuleNesting(*module, source))
      return error;
  if (!module || failed(verify(*module)) || failed(use(*module)))
    return llvm::createStringError(StringRef(diagnostics).rtrim());
  return diagnostics;
}

Expected<std::string>
subfloor::withParsedSource(MemoryBufferRef source,
                           function_ref<LogicalResult(ModuleOp)> use) {
  return runGuarded<std::string>([&]() -> Expected<std::string> {
    auto decoded = decodeSource(source);
    if (!decoded)
      return decoded.takeError();
    return parseAndUse(**decoded, use);
  });
}

Error subfloor::checkNesting(MemoryBufferRef source,
                             const DialectRegistry &registry) {
  if (!isBytecode(source))
    return checkTextNesting(source);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  ScopedDiagnosticHandler ignore(&context, [](Diagnostic &) {});
  OwningOpRef<ModuleOp> module = parseUnverified(manage(source), context);
  return module ? checkModuleNesting(*module, source) : Error::success();
}
