//===- Pipelines.cpp - The pipelines and their stages ---------------------===//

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
#include "subfloor/Codegen/TargetMachine.h"
#include "subfloor/Conversion/Passes.h"
#include "subfloor/Division/Passes.h"
#include "subfloor/Transforms/Passes.h"
#include "subfloor/Transforms/Upstream/Passes.h"

using namespace mlir;
using namespace subfloor;

//===----------------------------------------------------------------------===//
// The stages
//===----------------------------------------------------------------------===//

static void addInputStage(OpPassManager &pm, const StageOptions &options) {
  pm.addPass(createCheckInputPass({options.useDevice ? "cuda" : "cpu"}));
  pm.addPass(createUpgradeChecksPass());
  pm.addPass(createLowerComplexArithmeticPass());
  pm.addPass(createCheckBoundsPass());
  pm.addPass(
      createCreateEntriesPass({options.useDevice, options.symbolPrefix}));
  pm.addPass(createInlinePass());
  pm.addPass(createSymbolDCEPass());
  pm.addPass(createLiftControlFlowToSCFPass());
  pm.addPass(createLowerAffineExactlyPass());
  pm.addPass(createCheckDepthPass());
}

/// The exit to other compilers shares these passes.
static void addLoweringToLinalg(OpPassManager &pm, bool isExit) {
  pm.addPass(createLowerDynamicElementwisePass());
  pm.addPass(createCanonicalizePass());
  pm.addPass(createCheckExtentsPass());
  pm.addPass(createConvertSubfloorToLinalgPass());
  pm.addPass(createStripSignednessPass({/*wholeProgram=*/!isExit}));
  pm.addPass(createPrepareTensorOpsPass({/*selectsOnly=*/isExit}));
  pm.addPass(createRemoveEmptyOperandsPass());
  pm.addPass(createDisambiguateSlicesPass());
  pm.addPass(createMaterializeSplatsPass());
}

static void addLinalgStage(OpPassManager &pm, const StageOptions &) {
  addLoweringToLinalg(pm, /*isExit=*/false);
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createConvertArithToExecPass({/*checkDivisors=*/true}));
}

static void addFusionStage(OpPassManager &pm, const StageOptions &options) {
  pm.addPass(createFusePass());
  pm.addPass(createRaiseDivisionsPass());
  // A reduction runs on the host, so each chunk would have to be fetched.
  if (!options.useDevice)
    pm.addPass(createChunkReductionsPass());
  pm.addPass(createCSEPass());
}

static void addLaunchStage(OpPassManager &pm, const StageOptions &options) {
  pm.addPass(createLimitAliasingPass());
  pm.addPass(createPrepareTransfersPass());
  pm.addPass(createBufferizePass());
  pm.addPass(createOutlineKernelsPass({options.useDevice}));
  pm.addPass(createNarrowKernelsPass());
  pm.addPass(createPlaceBuffersPass({options.useDevice}));
  pm.addPass(createUseResultBuffersPass());
}

/// The CPU of all code that does not name its own.
static std::string getDefaultCPU(const StageOptions &options) {
  if (options.cpu != kPortableCPU)
    return options.cpu.empty() ? "host" : options.cpu.getValue();
  // AArch64's baseline has all that a division uses, but "generic" would tell
  // the passes that nothing is known.
  StringRef baseline = getBaselineCPU(options.triple);
  return baseline == "generic" ? "host" : baseline.str();
}

static void addLoopStage(OpPassManager &pm, const StageOptions &options) {
  if (options.cpu == kPortableCPU)
    pm.addPass(createCloneForCPUsPass({options.triple}));
  if (options.useDevice)
    pm.addPass(createGenerateGPUKernelsPass());
  else
    pm.addPass(
        createGenerateCPUKernelsPass({options.triple, getDefaultCPU(options)}));
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(createLowerChecksPass());
}

static void addExpansionStage(OpPassManager &pm, const StageOptions &options) {
  ExpandDivisionPassOptions division;
  division.cpu = getDefaultCPU(options);
  division.triple = options.triple;
  division.chip =
      options.chip.empty() ? kDefaultChip.str() : options.chip.getValue();
  division.includeArith = false;
  pm.addPass(createExpandDivisionPass(division));
  pm.addPass(createLowerVectorsPass());
  pm.addPass(createConvertComplexToStandardPass());
  pm.addPass(createPrepareBufferOpsPass());
  pm.addPass(createConvertMathToFuncs());
  pm.addPass(createExpandBFloat16Pass());
  pm.addPass(createLowerBroadcastsPass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
}

static void addLLVMStage(OpPassManager &pm, const StageOptions &options) {
  pm.addPass(createSCFToControlFlowPass({/*allowPatternRollback=*/false}));
  if (options.useDevice)
    pm.addPass(createCompileGPUKernelsPass({options.chip, options.format}));
  pm.addPass(createLowerHostToLLVMPass({options.triple, options.cpu}));
}

ArrayRef<Stage> subfloor::getStages() {
  static constexpr Stage kStages[] = {
      {"subfloor-stage-input",
       "Check a program, give it entries, and simplify its control flow",
       addInputStage},
      {"subfloor-stage-linalg", "Fold, and lower to linalg on signless tensors",
       addLinalgStage},
      {"subfloor-stage-fusion", "Fuse elementwise ops", addFusionStage},
      {"subfloor-stage-launch",
       "Turn linalg on tensors into launches of kernels on buffers",
       addLaunchStage},
      {"subfloor-stage-loops",
       "Turn kernels and the remaining linalg ops into loops", addLoopStage},
      {"subfloor-stage-expansion",
       "Expand divisions, and all else that LLVM has no instruction for",
       addExpansionStage},
      {"subfloor-stage-llvm",
       "Lower to the LLVM dialect, with the GPU's kernels embedded",
       addLLVMStage},
  };
  return kStages;
}

void Stage::build(OpPassManager &pm, const StageOptions &options) const {
  addPasses(pm, options);
  pm.addPass(createVerifyPass());
}

//===----------------------------------------------------------------------===//
// The pipelines
//===----------------------------------------------------------------------===//

namespace {
struct ExpandScalarOpsOptions : PassPipelineOptions<ExpandScalarOpsOptions> {
  Option<bool> locateMessages{
      *this, "locate-messages",
      llvm::cl::desc(
          "Put the location into the message of each of our checks")};
};
} // namespace

/// The last steps of the exit, which leave none of our ops in a `linalg` body.
static void addScalarExpansion(OpPassManager &pm, bool locateMessages,
                               const ToLinalgOptions &options) {
  pm.addPass(createLowerChecksPass({/*toAsserts=*/true, locateMessages}));
  ExpandDivisionPassOptions division;
  division.cpu = options.cpu;
  division.chip = options.chip;
  // IREE interprets the scalar ops between linalg ops. It lacks some floats,
  // and does not wrap narrow integers.
  division.prepareWordsOnly = true;
  division.includeArith = false;
  pm.addPass(createExpandDivisionPass(division));
  pm.addPass(createExpandBFloat16Pass());
}

void subfloor::buildToLinalgPipeline(OpPassManager &pm,
                                     const ToLinalgOptions &options) {
  pm.addPass(createCheckInputPass({"linalg"}));
  addLoweringToLinalg(pm, /*isExit=*/true);
  pm.addPass(createHoistChecksPass());
  // Upstream does not fuse an op whose result is also asked for its extents.
  pm.addPass(createCanonicalizePass());
  pm.addPass(createExpandBroadcastsPass());
  addScalarExpansion(pm, /*locateMessages=*/true, options);
  pm.addPass(createVerifyPass());
}

/// `stageOptions` has all but the options of the host.
template <typename Options>
static void addAllStages(OpPassManager &pm, StageOptions &stageOptions,
                         const Options &options) {
  stageOptions.triple = options.triple.getValue();
  stageOptions.cpu = options.cpu.getValue();
  stageOptions.symbolPrefix = options.symbolPrefix.getValue();
  for (const Stage &stage : getStages())
    stage.build(pm, stageOptions);
}

void subfloor::buildToLLVMPipeline(OpPassManager &pm,
                                   const ToLLVMOptions &options) {
  StageOptions stageOptions;
  addAllStages(pm, stageOptions, options);
}

void subfloor::buildToNVVMPipeline(OpPassManager &pm,
                                   const ToNVVMOptions &options) {
  StageOptions stageOptions;
  stageOptions.useDevice = true;
  stageOptions.chip = options.chip.getValue();
  stageOptions.format = options.format.getValue();
  addAllStages(pm, stageOptions, options);
}

void subfloor::registerPassesAndPipelines() {
  registerSubfloorConversionPasses();
  registerSubfloorCodegenPasses();
  registerSubfloorTransformsPasses();
  registerSubfloorUpstreamPasses();
  registerSubfloorDivisionPasses();
  for (const Stage &stage : getStages())
    PassPipelineRegistration<StageOptions>(
        stage.flag, stage.summary,
        [&stage](OpPassManager &pm, const StageOptions &options) {
          stage.build(pm, options);
        });
  PassPipelineRegistration<ExpandScalarOpsOptions>(
      "subfloor-expand-scalar-ops",
      "Expand divisions, checks and bfloat16 conversions",
      [](OpPassManager &pm, const ExpandScalarOpsOptions &options) {
        addScalarExpansion(pm, options.locateMessages, ToLinalgOptions());
      });
  PassPipelineRegistration<ToLinalgOptions>(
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
