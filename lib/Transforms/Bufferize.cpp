//===- Bufferize.cpp - From tensors to buffers that are freed -------------===//

#include "LayoutBarriers.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Exec/Insertion.h"
#include "subfloor/Transforms/Passes.h"
#include "subfloor/Transforms/Upstream/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Clones arguments, broadcasts and empty tensors for each of their uses.
/// Bufferization looks for conflicts between every pair of uses of a tensor,
/// which takes quadratic time. These ops can have none: an argument is never
/// written, and an empty tensor is never read.
static void separateUses(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<tensor::EmptyOp, exec::ArgumentOp, exec::BroadcastOp>(op))
      ops.push_back(op);
  });
  for (Operation *op : llvm::reverse(ops)) {
    for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
      // An empty tensor moves to its use, so that it is allocated late. The
      // other clones stay together, and CSE merges them again afterwards.
      OpBuilder builder =
          isa<tensor::EmptyOp>(op) ? getBuilderBefore(use) : OpBuilder(op);
      use.set(builder.clone(*op)->getResult(0));
    }
    op->erase();
  }
}

/// The last op in its own block that uses `alloc`, or null if the buffer may
/// live on beyond that.
static Operation *findLastUse(memref::AllocOp alloc) {
  Operation *last = alloc;
  SmallVector<Operation *> users(alloc->getUsers());
  while (!users.empty()) {
    Operation *user = users.pop_back_val();
    Operation *ancestor = alloc->getBlock()->findAncestorOpInBlock(*user);
    bool isView = isa<ViewLikeOpInterface>(user);
    if (!ancestor || user->hasTrait<OpTrait::IsTerminator>() ||
        isa<RegionBranchOpInterface, memref::DeallocOp>(user) ||
        (!isView &&
         llvm::any_of(user->getResultTypes(), llvm::IsaPred<BaseMemRefType>)))
      return nullptr;
    if (isView)
      llvm::append_range(users, user->getResult(0).getUsers());
    if (last->isBeforeInBlock(ancestor))
      last = ancestor;
  }
  return last;
}

/// Frees the buffers that never leave their block. Upstream would free them
/// all at its end, after testing every pair for aliasing. Returns whether any
/// other buffers remain.
static bool freeLocalBuffers(ModuleOp module) {
  SmallVector<std::pair<memref::AllocOp, Operation *>> lifetimes;
  module.walk([&](memref::AllocOp alloc) {
    lifetimes.emplace_back(alloc, findLastUse(alloc));
  });
  bool anyEscapes = false;
  OpBuilder builder(module.getContext());
  for (auto [alloc, lastUse] : lifetimes) {
    anyEscapes |= !lastUse;
    if (!lastUse)
      continue;
    builder.setInsertionPointAfter(lastUse);
    for (Operation *op :
         {alloc.getOperation(),
          memref::DeallocOp::create(builder, alloc.getLoc(), alloc)
              .getOperation()})
      op->setAttr(bufferization::BufferizationDialect::kManualDeallocation,
                  builder.getUnitAttr());
  }
  return anyEscapes;
}

/// Whether `function` is better off with a new buffer for every write. The
/// analysis that avoids copies is quadratic in the uses of a tensor, and a long
/// run of elementwise ops has next to no copies to avoid.
static bool shouldSkipAnalysis(FunctionOpInterface function) {
  constexpr int64_t kOverwritesPerUpdate = 64;
  bufferization::BufferizationOptions options;
  bufferization::AnalysisState state(options);
  int64_t balance = -kOverwritesPerUpdate;
  WalkResult result =
      function.walk([&](bufferization::BufferizableOpInterface op) {
        for (OpOperand &operand : op->getOpOperands()) {
          if (!isa<TensorType>(operand.get().getType()))
            continue;
          if (isa<CallOpInterface, LoopLikeOpInterface>(op.getOperation()))
            return WalkResult::interrupt();
          if (op.bufferizesToMemoryWrite(operand, state))
            balance += op.bufferizesToMemoryRead(operand, state)
                           ? -kOverwritesPerUpdate
                           : 1;
        }
        return WalkResult::advance();
      });
  return !result.wasInterrupted() && balance > 0;
}

static OpPassManager buildBufferization(ArrayRef<std::string> unanalyzed = {}) {
  bufferization::OneShotBufferizePassOptions options;
  options.noAnalysisFuncFilter.assign(unanalyzed.begin(), unanalyzed.end());
  options.allowReturnAllocsFromLoops = true;
  options.bufferizeFunctionBoundaries = true;
  options.functionBoundaryTypeConversion =
      bufferization::LayoutMapOption::FullyDynamicLayoutMap;
  OpPassManager pm(ModuleOp::getOperationName());
  pm.addPass(bufferization::createOneShotBufferizePass(options));
  pm.addPass(createCSEPass());
  pm.addPass(createCanonicalizePass());
  pm.addPass(createEraseMismatchedOpsPass());
  return pm;
}

/// These are the steps of upstream's deallocation pipeline, which cannot be
/// given another canonicalizer.
static OpPassManager buildDeallocation() {
  OpPassManager pm(ModuleOp::getOperationName());
  pm.addPass(memref::createExpandReallocPass({/*emitDeallocs=*/false}));
  pm.addPass(bufferization::createOwnershipBasedBufferDeallocationPass());
  pm.addPass(createCanonicalizePass());
  pm.addPass(bufferization::createBufferDeallocationSimplificationPass());
  pm.addPass(bufferization::createLowerDeallocationsPass());
  pm.addPass(createCSEPass());
  pm.addPass(createCanonicalizePass());
  pm.addPass(createEraseMismatchedOpsPass());
  pm.addPass(createConvertBufferizationToMemRefPass());
  return pm;
}

namespace {

struct BufferizePass : subfloor::impl::BufferizePassBase<BufferizePass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    buildBufferization().getDependentDialects(registry);
    buildDeallocation().getDependentDialects(registry);
  }

  LogicalResult run(OpPassManager pm) {
    return runPipeline(pm, getOperation());
  }

  void runOnOperation() override {
    separateUses(getOperation());
    LayoutBarriers barriers(getOperation());
    SmallVector<std::string> unanalyzed;
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      if (shouldSkipAnalysis(function))
        unanalyzed.push_back(function.getName().str());
    if (failed(run(buildBufferization(unanalyzed))))
      return signalPassFailure();
    barriers.remove();
    if (freeLocalBuffers(getOperation()) && failed(run(buildDeallocation())))
      signalPassFailure();
  }
};

} // namespace
