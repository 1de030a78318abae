//===- Optimize.cpp - LLVM's passes, where they pay -----------------------===//

#include "Optimize.h"

#include "subfloor/Codegen/Passes.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/Reg2Mem.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Vectorize/LoopVectorize.h"

using namespace llvm;

/// Beyond this, optimisation and register allocation turn quadratic.
constexpr unsigned kManyInstructions = 4000;
/// Beyond this, the passes for loops turn cubic.
constexpr unsigned kMaxLoopDepth = 48;

/// Cuts `function` into short blocks that pass their values through memory, so
/// that no register is live for long.
static void shortenLiveRanges(Function &function,
                              FunctionAnalysisManager &analyses) {
  constexpr unsigned kBlockLength = 64;
  for (BasicBlock *block : to_vector(make_pointer_range(function))) {
    // From the end, so that each instruction moves once.
    SmallVector<Instruction *> cuts;
    for (auto [index, instruction] : enumerate(*block))
      if (index % kBlockLength == kBlockLength - 1 &&
          !isa<PHINode>(instruction))
        cuts.push_back(&instruction);
    for (Instruction *cut : reverse(cuts))
      block->splitBasicBlock(cut);
  }
  analyses.invalidate(function, PreservedAnalyses::none());
  RegToMemPass().run(function, analyses);
}

static bool hasLoop(const Function &function) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
  FindFunctionBackedges(function, backEdges);
  return !backEdges.empty();
}

static bool isQuickToOptimize(Function &function,
                              FunctionAnalysisManager &analyses) {
  if (function.getInstructionCount() >= 4 * kManyInstructions)
    return false;
  LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  return all_of(function, [&](BasicBlock &block) {
    return loops.getLoopDepth(&block) <= kMaxLoopDepth;
  });
}

void subfloor::optimize(Module &module, TargetMachine &machine) {
  PassBuilder builder(&machine);
  LoopAnalysisManager loopAnalyses;
  FunctionAnalysisManager functionAnalyses;
  CGSCCAnalysisManager sccAnalyses;
  ModuleAnalysisManager moduleAnalyses;
  builder.registerModuleAnalyses(moduleAnalyses);
  builder.registerCGSCCAnalyses(sccAnalyses);
  builder.registerFunctionAnalyses(functionAnalyses);
  builder.registerLoopAnalyses(loopAnalyses);
  builder.crossRegisterProxies(loopAnalyses, functionAnalyses, sccAnalyses,
                               moduleAnalyses);

  // Code that only calls the runtime needs its descriptors dissolved, no more.
  FunctionPassManager forCalls;
  forCalls.addPass(EarlyCSEPass());
  forCalls.addPass(ADCEPass());

  // Hoisting is left to the back end, which must first see a whole widening
  // multiplication in one block to select the instruction for it.
  FunctionPassManager forKernels;
  forKernels.addPass(EarlyCSEPass());
  forKernels.addPass(createFunctionToLoopPassAdaptor(LoopRotatePass()));
  forKernels.addPass(SimplifyCFGPass());

  FunctionPassManager forLoops = builder.buildFunctionSimplificationPipeline(
      OptimizationLevel::O2, ThinOrFullLTOPhase::None);
  forLoops.addPass(LoopVectorizePass());
  forLoops.addPass(InstCombinePass());
  forLoops.addPass(SimplifyCFGPass());

  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (function.hasFnAttribute(kVectorCodeAttribute)) {
      forKernels.run(function, functionAnalyses);
    } else if (hasLoop(function) &&
               isQuickToOptimize(function, functionAnalyses)) {
      forLoops.run(function, functionAnalyses);
    } else {
      forCalls.run(function, functionAnalyses);
      if (function.getInstructionCount() > kManyInstructions)
        shortenLiveRanges(function, functionAnalyses);
      function.addFnAttr(Attribute::OptimizeNone);
      function.addFnAttr(Attribute::NoInline);
    }
  }
}
