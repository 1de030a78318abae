//===- Program.cpp - Source in, machine code out --------------------------===//

#include "subfloor/Compiler/Program.h"

#include "Optimize.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "subfloor/Codegen/Passes.h"
#include "subfloor/Codegen/TargetMachine.h"
#include "subfloor/Compiler/Parse.h"
#include "subfloor/Dialect/ConstantData.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Pipelines/Pipelines.h"
#include "subfloor/Runtime/ABI.h"
#include "subfloor/Support/Guard.h"
#include "subfloor/Support/HugePages.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace subfloor;
using llvm::Expected;

struct Program::Impl {
  LogicalResult lower(ModuleOp source);
  Expected<StringRef> getPTX() const;
  Expected<SmallVector<char, 0>> emit(OutputKind kind);

  CompileOptions options;
  std::unique_ptr<llvm::TargetMachine> machine;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  std::vector<FunctionSignature> functions;
  std::string diagnostics;
};

Program::Program(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Program::Program(Program &&) noexcept = default;
Program &Program::operator=(Program &&) noexcept = default;
Program::~Program() = default;

ArrayRef<FunctionSignature> Program::getFunctions() const {
  return impl->functions;
}

StringRef Program::getWarnings() const { return impl->diagnostics; }

llvm::Error Program::checkRunsHere() const {
  return subfloor::checkRunsHere(*impl->machine);
}

/// The newest chip that LLVM knows and whose PTX every device present can run,
/// or nothing. A cubin runs on one family of chips only, so it is for the first
/// device.
static std::string findChip(bool isCubin) {
  std::vector<int> present = runtime::getDeviceArchitectures();
  if (!isCubin)
    llvm::sort(present);
  for (int number = present.empty() ? 0 : present.front();
       number >= runtime::kOldestArchitecture; --number)
    if (std::string chip = "sm_" + std::to_string(number);
        isSupportedChip(chip))
      return chip;
  return "";
}

static void setStageOptions(StageOptions &stages,
                            const CompileOptions &options) {
  stages.triple = options.triple;
  stages.cpu = options.cpu;
  stages.symbolPrefix = options.symbolPrefix;
  if (options.target == Target::CPU)
    return;
  stages.useDevice = true;
  stages.chip = options.chip.empty() ? findChip(options.deviceFormat == "cubin")
                                     : options.chip;
  stages.format = options.deviceFormat;
}

/// LLVM emits an array element by element, unless the elements are bytes.
static void turnLargeGlobalsIntoBytes(ModuleOp module) {
  constexpr size_t kLarge = 1 << 16, kAlignment = 16;
  Builder builder(module);
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    std::optional<ConstantData> data =
        ConstantData::get(global.getValueOrNull());
    if (!data || data->isSplat || data->bytes.size() < kLarge)
      continue;
    auto type = RankedTensorType::get(static_cast<int64_t>(data->bytes.size()),
                                      builder.getI8Type());
    // The context owns the bytes, and outlives the module.
    global.setValueAttr(DenseResourceElementsAttr::get(
        type, "bytes",
        UnmanagedAsmResourceBlob::allocateWithAlign(data->bytes, 1)));
    global.setGlobalType(
        LLVM::LLVMArrayType::get(builder.getI8Type(), data->bytes.size()));
    global.setAlignment(
        std::max<uint64_t>(global.getAlignment().value_or(0), kAlignment));
  }
}

LogicalResult Program::Impl::lower(ModuleOp source) {
  StageOptions stageOptions;
  setStageOptions(stageOptions, options);
  auto run = [&](ArrayRef<Stage> stages) {
    // Each stage verifies its output. The tests also verify after each pass.
    PassManager pm(source.getContext());
    pm.enableVerifier(std::getenv("SUBFLOOR_VERIFY_EACH") != nullptr);
    for (const Stage &stage : stages)
      stage.build(pm, stageOptions);
    return pm.run(source);
  };
  if (failed(run(getStages().take_front())))
    return failure();
  for (auto entry : source.getOps<exec::EntryOp>())
    functions.push_back(entry.getSignature());
  if (failed(run(getStages().drop_front())))
    return failure();

  turnLargeGlobalsIntoBytes(source);
  module = translateModuleToLLVMIR(source, context, "subfloor");
  if (!module)
    return emitError(source.getLoc(),
                     "cannot translate the program to LLVM IR");
  optimize(*module, *machine);
  return success();
}

Expected<Program> Program::compile(llvm::MemoryBufferRef source,
                                   const CompileOptions &options) {
  return runGuarded<Program>([&]() -> Expected<Program> {
    auto impl = std::make_unique<Impl>();
    impl->options = options;
    if (llvm::Error error = createTargetMachine(options.triple, options.cpu)
                                .moveInto(impl->machine))
      return error;
    auto lower = [&](ModuleOp module) { return impl->lower(module); };
    if (llvm::Error error =
            withParsedSource(source, lower).moveInto(impl->diagnostics))
      return error;
    return Program(std::move(impl));
  });
}

Expected<StringRef> Program::Impl::getPTX() const {
  if (options.target != Target::CUDA || options.deviceFormat != "ptx")
    return llvm::createStringError(
        "only a program compiled for CUDA, and not to a cubin, has PTX");
  llvm::GlobalVariable *image = module->getNamedGlobal(kImageSymbol);
  if (!image)
    return "// The program launches no kernel.\n";
  return cast<llvm::ConstantDataArray>(image->getInitializer())
      ->getAsString()
      .rtrim('\0');
}

Expected<SmallVector<char, 0>> Program::Impl::emit(OutputKind kind) {
  SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream os(bytes);
  if (kind == OutputKind::LLVMIR) {
    os << *module;
  } else if (kind == OutputKind::PTX) {
    Expected<StringRef> ptx = getPTX();
    if (!ptx)
      return ptx.takeError();
    os << *ptx;
  } else {
    // Growing step by step would copy large constants over and over.
    size_t dataBytes = 0;
    for (llvm::GlobalVariable &global : module->globals())
      dataBytes +=
          module->getDataLayout().getTypeAllocSize(global.getValueType());
    bytes.reserve(dataBytes + dataBytes / 8);
    adviseHugePages(bytes.data(), bytes.capacity());
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, os, nullptr,
                                     kind == OutputKind::Object
                                         ? llvm::CodeGenFileType::ObjectFile
                                         : llvm::CodeGenFileType::AssemblyFile))
      return llvm::createStringError("the target cannot emit such a file");
    passes.run(*module);
  }
  return bytes;
}

Expected<SmallVector<char, 0>> Program::emit(OutputKind kind) && {
  // The module is destroyed under the guard too.
  return runGuarded<SmallVector<char, 0>>([&] {
    std::unique_ptr<Impl> used = std::move(impl);
    return used->emit(kind);
  });
}
