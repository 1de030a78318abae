//===- CompileGPUKernels.cpp - From gpu.func to PTX -----------------------===//

#include "../ScalarsToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "subfloor/Codegen/Passes.h"
#include "subfloor/Codegen/TargetMachine.h"
#include "llvm/Support/FileSystem.h"

namespace subfloor {
#define GEN_PASS_DEF_COMPILEGPUKERNELSPASS
#include "subfloor/Codegen/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static StringRef getToolkitPath() {
  StringRef path = NVVM::getCUDAToolkitPath();
  return path.empty() ? "/usr/local/cuda" : path;
}

/// Whether LLVM's own lowering of `op` for NVPTX is missing or wrong.
static bool needsLibdevice(Operation *op) {
  return isa<arith::RemFOp>(op) ||
         (isa<math::MathDialect>(op->getDialect()) &&
          !isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::CopySignOp,
               math::CountLeadingZerosOp, math::CountTrailingZerosOp,
               math::CtPopOp, math::FloorOp, math::FmaOp, math::IsFiniteOp,
               math::IsInfOp, math::IsNaNOp, math::IsNormalOp,
               math::RoundEvenOp, math::SqrtOp, math::TruncOp>(op));
}

static LogicalResult lowerToNVVM(gpu::GPUModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  configureGpuToNVVMTypeConverter(converter);
  LLVMConversionTarget target(*context);
  target.addLegalDialect<NVVM::NVVMDialect>();
  target.addLegalOp<gpu::GPUModuleOp>();

  // Upstream drops `llvm.byval` from the parameters that it converts.
  DenseMap<StringAttr, ArrayAttr> parameterAttrs;
  for (auto function : module.getOps<gpu::GPUFuncOp>())
    parameterAttrs[function.getNameAttr()] = function.getArgAttrsAttr();

  // The GPU patterns would call libdevice for all math, so the ops that LLVM
  // lowers exactly are converted first.
  RewritePatternSet exact(context);
  populateScalarsToLLVMPatterns(converter, exact);
  ConversionTarget exactTarget = target;
  exactTarget.markUnknownOpDynamicallyLegal([](Operation *op) {
    return needsLibdevice(op) || isa<gpu::GPUDialect>(op->getDialect());
  });
  RewritePatternSet rest(context);
  populateGpuToNVVMConversionPatterns(converter, rest);
  if (failed(applyFullConversion(module, exactTarget, std::move(exact))) ||
      failed(applyFullConversion(module, target, std::move(rest))))
    return failure();
  removeCasts(module);
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (ArrayAttr attrs = parameterAttrs.lookup(function.getSymNameAttr()))
      function.setArgAttrsAttr(attrs);
  return success();
}

namespace {

struct CompileGPUKernelsPass
    : subfloor::impl::CompileGPUKernelsPassBase<CompileGPUKernelsPass> {
  using CompileGPUKernelsPassBase::CompileGPUKernelsPassBase;

  void runOnOperation() override {
    if (failed(run()))
      signalPassFailure();
  }

  LogicalResult run() {
    Location loc = getOperation().getLoc();
    StringRef target = chip.empty() ? StringRef(kDefaultChip) : chip.getValue();
    if (!isSupportedChip(target))
      return emitError(loc)
             << "'" << target << "' is no supported chip; use sm_75 or later";
    if (!llvm::is_contained<StringRef>({"ptx", "cubin", "bitcode", "nvvm"},
                                       format))
      return emitError(loc)
             << "'" << format << "' is no format; use ptx, cubin or bitcode";
    StringRef toolkit = getToolkitPath();
    if (format == "cubin" && !llvm::sys::fs::exists(toolkit + "/bin/ptxas"))
      return emitError(loc, "a cubin needs the CUDA Toolkit; set CUDA_HOME");

    for (auto module : getOperation().getOps<gpu::GPUModuleOp>())
      if (failed(checkLibdevice(module, toolkit)) ||
          failed(lowerToNVVM(module)))
        return failure();
    if (format == "nvvm")
      return success();
    for (auto module : getOperation().getOps<gpu::GPUModuleOp>())
      module.setTargetsAttr(ArrayAttr::get(
          &getContext(),
          NVVM::NVVMTargetAttr::get(&getContext(), /*optLevel=*/2, kGPUTriple,
                                    target)));
    gpu::CompilationTarget output =
        format == "ptx"     ? gpu::CompilationTarget::Assembly
        : format == "cubin" ? gpu::CompilationTarget::Binary
                            : gpu::CompilationTarget::Offload;
    return gpu::transformGpuModulesToBinaries(
        getOperation(), /*handler=*/nullptr,
        gpu::TargetOptions(hasLibdevice(toolkit) ? toolkit : "", {}, {}, {},
                           output));
  }

  static bool hasLibdevice(StringRef toolkit) {
    return llvm::sys::fs::exists(toolkit + "/nvvm/libdevice/libdevice.10.bc");
  }

  static LogicalResult checkLibdevice(gpu::GPUModuleOp module,
                                      StringRef toolkit) {
    if (hasLibdevice(toolkit))
      return success();
    WalkResult result = module.walk([](Operation *op) -> WalkResult {
      if (!needsLibdevice(op))
        return WalkResult::advance();
      return emitError(op->getLoc())
             << op->getName()
             << " needs libdevice on the GPU; install the CUDA Toolkit and set "
                "CUDA_HOME";
    });
    return failure(result.wasInterrupted());
  }
};

} // namespace
