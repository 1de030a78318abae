//===- Pipelines.cpp - The three named pipelines --------------------------===//

#include "subfloor/Pipelines/Pipelines.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "subfloor/Codegen/Passes.h"
#include "subfloor/Conversion/Passes.h"
#include "subfloor/Transforms/Passes.h"
#include "subfloor/Transforms/Upstream/Passes.h"

using namespace mlir;
using namespace subfloor;

/// Checks a whole program, gives it entries, and simplifies its control flow.
static void addInputStage(OpPassManager &pm, bool useDevice,
                          const std::string &symbolPrefix) {
  pm.addPass(createCheckInputPass({useDevice ? "cuda" : "cpu"}));
  pm.addPass(createLowerComplexArithmeticPass());
  pm.addPass(createCheckBoundsPass());
  pm.addPass(createCreateEntriesPass({useDevice, symbolPrefix}));
  pm.addPass(createInlinePass());
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createLiftControlFlowToSCFPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createCheckDepthPass());
  pm.addPass(createVerifyPass());
}

/// Folds, and lowers to linalg on signless tensors.
static void addLinalgStage(OpPassManager &pm, bool isExit) {
  pm.addPass(createLowerDynamicElementwisePass());
  pm.addPass(createCanonicalizePass());
  pm.addPass(createCheckExtentsPass());
  pm.addPass(createConvertSubfloorToLinalgPass());
  pm.addPass(createStripSignednessPass());
  pm.addPass(createPrepareTensorOpsPass({/*selectsOnly=*/isExit}));
  pm.addPass(createRemoveEmptyOperandsPass());
  pm.addPass(createDisambiguateSlicesPass());
  pm.addPass(createMaterializeSplatsPass());
  pm.addPass(createVerifyPass());
}

/// Takes linalg on tensors to launches of fused kernels on buffers.
static void addKernelStage(OpPassManager &pm, bool useDevice) {
  pm.addPass(createFusePass());
  pm.addPass(createCSEPass());
  pm.addPass(createLimitAliasingPass());
  pm.addPass(createBufferizePass());
  pm.addPass(createPlaceBuffersPass({useDevice}));
  pm.addPass(createOutlineKernelsPass({useDevice}));
  pm.addPass(createVerifyPass());
}

/// Leaves only what LLVM has instructions for, in kernels and host code alike.
static void addExpansionStage(OpPassManager &pm) {
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(createConvertComplexToStandardPass());
  pm.addPass(createPrepareBufferOpsPass());
  pm.addPass(createConvertMathToFuncs());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createExpandScalarOpsPass());
  pm.addPass(createSCFToControlFlowPass({/*allowPatternRollback=*/false}));
  pm.addPass(createVerifyPass());
}

/// Leaves only the LLVM dialect.
static void addLLVMStage(OpPassManager &pm, const std::string &triple,
                         const std::string &cpu) {
  pm.addPass(createLowerHostToLLVMPass({triple, cpu}));
  pm.addPass(createVerifyPass());
}

void subfloor::buildToLinalgPipeline(OpPassManager &pm) {
  pm.addPass(createCheckInputPass({"linalg"}));
  addLinalgStage(pm, /*isExit=*/true);
  pm.addPass(createExpandBroadcastsPass());
  pm.addPass(createExpandScalarOpsPass({/*locateMessages=*/true}));
  pm.addPass(createVerifyPass());
}

void subfloor::buildToLLVMPipeline(OpPassManager &pm,
                                   const ToLLVMOptions &options) {
  addInputStage(pm, /*useDevice=*/false, options.symbolPrefix);
  addLinalgStage(pm, /*isExit=*/false);
  addKernelStage(pm, /*useDevice=*/false);
  pm.addPass(createGenerateCPUKernelsPass({options.triple, options.cpu}));
  addExpansionStage(pm);
  addLLVMStage(pm, options.triple, options.cpu);
}

void subfloor::buildToNVVMPipeline(OpPassManager &pm,
                                   const ToNVVMOptions &options) {
  addInputStage(pm, /*useDevice=*/true, options.symbolPrefix);
  addLinalgStage(pm, /*isExit=*/false);
  addKernelStage(pm, /*useDevice=*/true);
  pm.addPass(createGenerateGPUKernelsPass());
  addExpansionStage(pm);
  pm.addPass(createCompileGPUKernelsPass({options.chip, options.format}));
  addLLVMStage(pm, options.triple, options.cpu);
}

void subfloor::registerPassesAndPipelines() {
  registerSubfloorConversionPasses();
  registerSubfloorCodegenPasses();
  registerSubfloorTransformsPasses();
  registerSubfloorUpstreamPasses();
  PassPipelineRegistration<>(
      "subfloor-to-linalg",
      "Fold Subfloor ops, and lower them to upstream dialects on tensors",
      buildToLinalgPipeline);
  PassPipelineRegistration<ToLLVMOptions>(
      "subfloor-to-llvm", "Compile a program for the CPU, to the LLVM dialect",
      buildToLLVMPipeline);
  PassPipelineRegistration<ToNVVMOptions>(
      "subfloor-to-nvvm",
      "Compile a program for CUDA, to host code with embedded kernels",
      buildToNVVMPipeline);
}
