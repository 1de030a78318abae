//===- Compiler.cpp - Pipelines and the JIT in MLIR's C API ---------------===//

#include "subfloor-c/Compiler.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "subfloor/Compiler/Executable.h"
#include "subfloor/Pipelines/Pipelines.h"
#include "subfloor/Support/Guard.h"

using namespace llvm;
using subfloor::Executable;

DEFINE_C_API_PTR_METHODS(SubfloorExecutable, Executable)

void subfloorRegisterDialects(MlirDialectRegistry registry) {
  subfloor::registerDialects(*unwrap(registry));
}

void subfloorRegisterPasses() { subfloor::registerPassesAndPipelines(); }

SubfloorExecutable subfloorExecutableCreate(MlirStringRef source,
                                            MlirStringRef name,
                                            SubfloorTarget target,
                                            MlirStringCallback callback,
                                            void *userData) {
  auto report = [&](StringRef text) {
    if (callback && !text.empty())
      callback(wrap(text), userData);
  };
  auto fail = [&](Error error) {
    report(toString(std::move(error)));
    return SubfloorExecutable{nullptr};
  };

  subfloor::CompileOptions options;
  if (target == SUBFLOOR_TARGET_CUDA)
    options.target = subfloor::Target::CUDA;
  auto program =
      subfloor::Program::compile({unwrap(source), unwrap(name)}, options);
  if (!program)
    return fail(program.takeError());
  report(program->getWarnings());
  Expected<Executable> executable = subfloor::runGuarded<Executable>(
      [&] { return Executable::load(std::move(*program)); });
  if (!executable)
    return fail(executable.takeError());
  return wrap(new Executable(std::move(*executable)));
}

SubfloorEntry subfloorExecutableLookup(SubfloorExecutable executable,
                                       MlirStringRef name) {
  auto function = unwrap(executable)->lookup(unwrap(name));
  return errorToBool(function.takeError()) ? nullptr : function->entry;
}

void subfloorExecutableDestroy(SubfloorExecutable executable) {
  delete unwrap(executable);
}
