//===- LowerHostToLLVM.cpp - Host code in the LLVM dialect ----------------===//

#include "../ScalarsToLLVM.h"
#include "BoolLoads.h"
#include "RuntimeCalls.h"
#include "Safepoints.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "subfloor/Codegen/Passes.h"
#include "subfloor/Codegen/TargetMachine.h"
#include "subfloor/Exec/ExecOps.h"
#include "llvm/Target/TargetMachine.h"

namespace subfloor {
#define GEN_PASS_DEF_LOWERHOSTTOLLVMPASS
#include "subfloor/Codegen/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// A name that cannot capture calls meant for libm or the runtime.
static std::string getLocalName(StringRef name) {
  return (name + ".local").str();
}

/// Gives the program's own functions the frame as their first argument, and
/// local names.
static LogicalResult passFrame(ModuleOp module, SymbolTable &symbols) {
  Type pointerType = LLVM::LLVMPointerType::get(module.getContext());
  auto takesFrame = [](func::FuncOp function) {
    return !function.isExternal() && !function->hasAttr(exec::kKernelAttr);
  };
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!takesFrame(function))
      continue;
    if (failed(function.insertArgument(0, pointerType, {}, function.getLoc())))
      return failure();
    WalkResult result = function.walk([&](Operation *op) -> WalkResult {
      if (isa<func::ConstantOp>(op))
        return emitError(op->getLoc(), "a function cannot be used as a value; "
                                       "call it by its name");
      auto call = dyn_cast<func::CallOp>(op);
      if (call && takesFrame(symbols.lookup<func::FuncOp>(call.getCallee()))) {
        call->insertOperands(0, function.getArgument(0));
        call.setCallee(getLocalName(call.getCallee()));
      }
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return failure();
    if (!function->hasAttr(exec::kSignatureAttr))
      function.setName(getLocalName(function.getName()));
  }
  return success();
}

/// Takes the compiled GPU kernels out of the module.
static StringRef takeImage(ModuleOp module) {
  auto binaries = module.getOps<gpu::BinaryOp>();
  if (binaries.empty())
    return {};
  gpu::BinaryOp binary = *binaries.begin();
  StringRef image = cast<gpu::ObjectAttr>(binary.getObjects()[0]).getObject();
  binary.erase();
  return image;
}

/// Moves the name and the marks of `body` to a new `SubfloorEntry` that runs
/// it.
static void wrapEntry(LLVM::LLVMFuncOp body, RuntimeSymbols &runtime) {
  ImplicitLocOpBuilder builder(body.getLoc(), body);
  Type pointerType = LLVM::LLVMPointerType::get(builder.getContext());
  auto entry = LLVM::LLVMFuncOp::create(
      builder, body.getName(),
      LLVM::LLVMFunctionType::get(builder.getI32Type(),
                                  {pointerType, pointerType, pointerType}));
  body.setName((body.getName() + ".body").str());
  entry->setDiscardableAttrs(body->getDiscardableAttrDictionary());
  body->setDiscardableAttrs(ArrayRef<NamedAttribute>());

  builder.setInsertionPointToStart(entry.addEntryBlock(builder));
  ArrayRef<char> signature =
      entry->getAttrOfType<DenseI64ArrayAttr>(exec::kSignatureAttr)
          .getRawData();
  SmallVector<Value> arguments(entry.getArguments());
  arguments.append(
      {runtime.getBytes(builder, {signature.data(), signature.size()}),
       runtime.getBytes(builder, exec::formatLocation(body.getLoc())),
       LLVM::AddressOfOp::create(builder, body)});
  LLVM::ReturnOp::create(builder,
                         runtime.call(builder, "subfloorRtInvoke",
                                      builder.getI32Type(), arguments));
}

/// Records the target, so that any LLVM tool compiles the module as we would.
static void recordTarget(ModuleOp module, const llvm::TargetMachine &machine) {
  Builder builder(module);
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  builder.getStringAttr(machine.getTargetTriple().str()));
  module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                  builder.getStringAttr(
                      machine.createDataLayout().getStringRepresentation()));
  StringRef features = machine.getTargetFeatureString();
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    if (function.isExternal())
      continue;
    if (!function->hasAttr(exec::kSignatureAttr))
      function.setLinkage(LLVM::Linkage::Internal);
    function.setNoUnwind(true);
    function.setTargetCpu(machine.getTargetCPU());
    if (!features.empty())
      function.setTargetFeaturesAttr(
          LLVM::TargetFeaturesAttr::get(module.getContext(), features));
  }
}

namespace {

struct LowerHostToLLVMPass
    : subfloor::impl::LowerHostToLLVMPassBase<LowerHostToLLVMPass> {
  using LowerHostToLLVMPassBase::LowerHostToLLVMPassBase;

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }

  LogicalResult run(ModuleOp module) {
    auto machine = createTargetMachine(triple, cpu);
    if (!machine)
      return emitError(module.getLoc(), llvm::toString(machine.takeError()));
    if (SymbolTable symbols(module); failed(passFrame(module, symbols)))
      return failure();

    MLIRContext *context = &getContext();
    LLVMTypeConverter converter(context);
    RuntimeSymbols runtime(module);
    insertSafepoints(module, runtime);
    SymbolTableCollection symbolTables;
    RewritePatternSet patterns(context);
    populateRuntimeCallPatterns(converter, runtime, takeImage(module),
                                patterns);
    populateScalarsToLLVMPatterns(converter, patterns);
    populateMathToLibmConversionPatterns(patterns, /*benefit=*/0);
    populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns,
                                                   &symbolTables);
    populateFuncToLLVMConversionPatterns(converter, patterns, &symbolTables);
    LLVMConversionTarget target(*context);
    target.addLegalOp<ModuleOp>();
    // The folder of memref.extract_strided_metadata creates constants behind
    // the conversion's back, and they would stay unconverted.
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::AfterPatterns;
    if (failed(
            applyFullConversion(module, target, std::move(patterns), config)))
      return failure();
    removeCasts(module);
    widenBoolLoads(module);

    for (auto function : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>()))
      if (function->hasAttr(exec::kSignatureAttr))
        wrapEntry(function, runtime);
    recordTarget(module, **machine);
    return success();
  }
};

} // namespace
