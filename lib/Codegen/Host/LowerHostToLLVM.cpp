//===- LowerHostToLLVM.cpp - Host code in the LLVM dialect ----------------===//

#include "../ScalarsToLLVM.h"
#include "BoolLoads.h"
#include "CPUChoice.h"
#include "Descriptors.h"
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
    return function && !function.isExternal();
  };
  for (auto entry : module.getOps<exec::EntryOp>())
    if (takesFrame(symbols.lookup<func::FuncOp>(entry.getBody())))
      entry.setBody(getLocalName(entry.getBody()));
  for (auto versions : module.getOps<exec::VersionsOp>()) {
    SmallVector<Attribute> names;
    for (auto name : versions.getNames().getAsRange<FlatSymbolRefAttr>())
      names.push_back(
          takesFrame(symbols.lookup<func::FuncOp>(name.getAttr()))
              ? FlatSymbolRefAttr::get(module.getContext(),
                                       getLocalName(name.getValue()))
              : name);
    versions.setNamesAttr(ArrayAttr::get(module.getContext(), names));
  }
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
    function.setName(getLocalName(function.getName()));
    function->setAttr(
        "llvm.linkage",
        LLVM::LinkageAttr::get(module.getContext(), LLVM::Linkage::Internal));
  }
  return success();
}

/// Fails if an earlier stage was left out.
static LogicalResult checkKernelsAreCompiled(ModuleOp module) {
  bool hasBinary = !module.getOps<gpu::BinaryOp>().empty();
  for (auto kernel : module.getOps<exec::KernelOp>())
    if (!kernel.getCode() || (kernel.getOnDevice() && !hasBinary))
      return kernel.emitOpError(
          "has not been compiled; run the earlier stages, "
          "for the target that it was made for");
  return success();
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
    if (SymbolTable symbols(module); failed(checkKernelsAreCompiled(module)) ||
                                     failed(passFrame(module, symbols)))
      return failure();

    MLIRContext *context = &getContext();
    LLVMTypeConverter converter(context);
    RuntimeSymbols runtime(module);
    insertSafepoints(module, runtime);
    SymbolTableCollection symbolTables;
    RewritePatternSet patterns(context);
    SymbolTable kernels(module);
    populateRuntimeCallPatterns(converter, runtime, kernels, patterns);
    populateScalarsToLLVMPatterns(converter, patterns);
    populateMathToLibmConversionPatterns(patterns, /*benefit=*/0);
    populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns,
                                                   &symbolTables);
    populateFuncToLLVMConversionPatterns(converter, patterns, &symbolTables);
    LLVMConversionTarget target(*context);
    target.addLegalOp<ModuleOp, exec::EntryOp, exec::KernelOp, exec::VersionsOp,
                      gpu::BinaryOp>();
    // The folder of memref.extract_strided_metadata creates constants behind
    // the conversion's back, and they would stay unconverted.
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::AfterPatterns;
    if (failed(
            applyFullConversion(module, target, std::move(patterns), config)))
      return failure();
    removeCasts(module);
    widenBoolLoads(module);

    lowerEntriesAndKernels(module, runtime);
    return lowerCPUChoice(module, triple, cpu, runtime);
  }
};

} // namespace
