//===- Executable.cpp - A program loaded into this process ----------------===//

#include "subfloor/Compiler/Executable.h"

#include "subfloor/Runtime/ABI.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace subfloor;

Executable::Executable() = default;
Executable::Executable(Executable &&) noexcept = default;
Executable &Executable::operator=(Executable &&) noexcept = default;
Executable::~Executable() = default;

/// Links to our own runtime, whatever else the process has loaded.
static Error linkRuntime(orc::LLJIT &jit) {
  orc::SymbolMap symbols;
#define SUBFLOOR_LINK(NAME)                                                    \
  symbols[jit.mangleAndIntern(#NAME)] = orc::ExecutorSymbolDef::fromPtr(       \
      &runtime::NAME, JITSymbolFlags::Exported)
  SUBFLOOR_LINK(subfloorRtAllocate);
  SUBFLOOR_LINK(subfloorRtApply);
  SUBFLOOR_LINK(subfloorRtCheck);
  SUBFLOOR_LINK(subfloorRtChooseCPU);
  SUBFLOOR_LINK(subfloorRtEnter);
  SUBFLOOR_LINK(subfloorRtGetArgument);
  SUBFLOOR_LINK(subfloorRtInvoke);
  SUBFLOOR_LINK(subfloorRtLaunch);
  SUBFLOOR_LINK(subfloorRtMapToHost);
  SUBFLOOR_LINK(subfloorRtPoll);
  SUBFLOOR_LINK(subfloorRtRelease);
  SUBFLOOR_LINK(subfloorRtSetResult);
  SUBFLOOR_LINK(subfloorRtUnmap);
  SUBFLOOR_LINK(__truncsfbf2);
#undef SUBFLOOR_LINK
  orc::JITDylib &library = jit.getMainJITDylib();
  // LLVM's code calls these, and Python loads them out of the JIT's sight.
  for (const char *name : {"libm.so.6", "libgcc_s.so.1"}) {
    auto generator = orc::DynamicLibrarySearchGenerator::Load(name, '\0');
    if (!generator)
      return generator.takeError();
    library.addGenerator(std::move(*generator));
  }
  return library.define(orc::absoluteSymbols(std::move(symbols)));
}

Expected<Executable> Executable::load(Program program) {
  if (Error error = program.checkRunsHere())
    return error;
  Executable executable;
  for (const FunctionSignature &signature : program.getFunctions())
    executable.functions.push_back({signature, nullptr});
  auto object = std::move(program).emit(OutputKind::Object);
  if (!object)
    return object.takeError();

  if (Error error =
          orc::LLJITBuilder()
              .setJITTargetMachineBuilder(
                  orc::JITTargetMachineBuilder(Triple(sys::getProcessTriple())))
              .setPlatformSetUp(orc::setUpInactivePlatform)
              .create()
              .moveInto(executable.jit))
    return error;
  orc::LLJIT &jit = *executable.jit;
  // The cause of a failed link comes this way, and would go to stderr.
  auto cause = std::make_shared<std::string>();
  jit.getExecutionSession().setErrorReporter(
      [cause](Error error) { *cause = toString(std::move(error)); });
  if (Error error = linkRuntime(jit))
    return error;
  if (Error error = jit.addObjectFile(std::make_unique<SmallVectorMemoryBuffer>(
          std::move(*object), /*RequiresNullTerminator=*/false)))
    return error;
  for (Function &function : executable.functions) {
    Expected<orc::ExecutorAddr> address = jit.lookup(function.signature.symbol);
    if (!address) {
      std::string message = toString(address.takeError());
      return createStringError("cannot link the program: " +
                               (cause->empty() ? message : *cause));
    }
    function.entry = address->toPtr<SubfloorEntry>();
  }
  if (std::optional<orc::ExecutorAddr> hash =
          expectedToOptional(jit.lookup(runtime::kImageHashSymbol)))
    executable.imageHold = runtime::holdImage(*hash->toPtr<const uint64_t *>());
  return executable;
}

Expected<const Executable::Function &>
Executable::lookup(StringRef name) const {
  SmallVector<StringRef> names;
  for (const Function &function : functions) {
    if (function.signature.name == name)
      return function;
    names.push_back(function.signature.name);
  }
  return createStringError("there is no public function '" + name +
                           "'; the program has " +
                           (names.empty() ? "none" : join(names, ", ")));
}
