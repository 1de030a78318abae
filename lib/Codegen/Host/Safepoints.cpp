//===- Safepoints.cpp - Where a running program can be stopped ------------===//
//
// The loops of a function share a countdown, which LLVM keeps in a register.
// Each iteration takes one from it, and the runtime is called when it runs out.
//
//===----------------------------------------------------------------------===//

#include "Safepoints.h"

#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "subfloor/Exec/ExecOps.h"

using namespace mlir;
using namespace subfloor;

constexpr int64_t kIterationsPerPoll = 1 << 14;

/// Whether a loop counts `index` from 0 to a small constant.
static bool isShortCount(CFGLoop &loop, BlockArgument index) {
  Block *before = loop.getLoopPredecessor();
  auto entry = before ? dyn_cast<cf::BranchOp>(before->back()) : nullptr;
  auto exit = dyn_cast<cf::CondBranchOp>(loop.getHeader()->back());
  auto test =
      exit ? exit.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  APInt end;
  return entry && test && !loop.contains(exit.getFalseDest()) &&
         matchPattern(entry.getOperand(index.getArgNumber()), m_Zero()) &&
         test.getPredicate() == arith::CmpIPredicate::slt &&
         test.getLhs() == index &&
         matchPattern(test.getRhs(), m_ConstantInt(&end)) &&
         end.ule(kIterationsPerPoll);
}

/// Whether `loop` is innermost and is sure to end soon, because it is short or
/// steps through one array. Such a loop does not poll, as that would keep it
/// from being vectorized.
static bool endsSoon(CFGLoop &loop) {
  Block *latch = loop.getLoopLatch();
  auto backEdge =
      latch ? dyn_cast<cf::BranchOp>(latch->getTerminator()) : nullptr;
  if (!loop.isInnermost() || !backEdge)
    return false;
  for (auto [index, next] : llvm::zip_equal(loop.getHeader()->getArguments(),
                                            backEdge.getDestOperands())) {
    auto step = next.getDefiningOp<arith::AddIOp>();
    if (!step || step.getLhs() != index ||
        !matchPattern(step.getRhs(), m_NonZero()))
      continue;
    if (matchPattern(step.getRhs(), m_One()) && isShortCount(loop, index))
      return true;
    for (Operation *user : index.getUsers()) {
      auto load = dyn_cast<memref::LoadOp>(user);
      auto store = dyn_cast<memref::StoreOp>(user);
      if (user->getBlock() == latch &&
          (load || (store && llvm::is_contained(store.getIndices(), index))))
        return true;
    }
  }
  return false;
}

static void callRuntime(ImplicitLocOpBuilder &builder, StringRef name,
                        func::FuncOp function, RuntimeSymbols &symbols) {
  symbols.call(
      builder, name, /*resultType=*/{},
      {function.getArgument(0),
       symbols.getBytes(builder, exec::formatLocation(builder.getLoc()))});
}

static void pollInLoops(func::FuncOp function, RuntimeSymbols &symbols) {
  if (function.getBody().hasOneBlock())
    return;
  // The header of each loop, and whether it polls.
  SmallVector<std::pair<Block *, bool>> headers;
  DominanceInfo dominance(function);
  CFGLoopInfo loops(dominance.getDomTree(&function.getBody()));
  for (CFGLoop *loop : loops.getLoopsInPreorder())
    headers.emplace_back(loop->getHeader(), !endsSoon(*loop));
  if (llvm::none_of(headers, [](auto header) { return header.second; }))
    return;

  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Type word = builder.getI64Type();
  Value one = LLVM::ConstantOp::create(builder, word, 1);
  Value period = LLVM::ConstantOp::create(builder, word, kIterationsPerPoll);
  Value countdown = LLVM::AllocaOp::create(
      builder, LLVM::LLVMPointerType::get(builder.getContext()), word, one);
  LLVM::StoreOp::create(builder, period, countdown);
  for (auto [header, polls] : headers) {
    builder.setLoc(header->getTerminator()->getLoc());
    builder.setInsertionPointToStart(header);
    Value left = LLVM::SubOp::create(
        builder, LLVM::LoadOp::create(builder, word, countdown), one);
    LLVM::StoreOp::create(builder, left, countdown);
    if (!polls)
      continue;
    Value isDue =
        LLVM::ICmpOp::create(builder, LLVM::ICmpPredicate::slt, left, one);
    Block *rest = header->splitBlock(builder.getInsertionPoint());
    Block *poll = builder.createBlock(rest);
    callRuntime(builder, "subfloorRtPoll", function, symbols);
    LLVM::StoreOp::create(builder, period, countdown);
    LLVM::BrOp::create(builder, rest);
    builder.setInsertionPointToEnd(header);
    LLVM::CondBrOp::create(
        builder, isDue, poll, ValueRange(), rest, ValueRange(),
        std::pair<uint32_t, uint32_t>(1, kIterationsPerPoll));
  }
}

void subfloor::insertSafepoints(ModuleOp module, RuntimeSymbols &symbols) {
  DenseSet<StringRef> entryBodies;
  for (auto entry : module.getOps<exec::EntryOp>())
    entryBodies.insert(entry.getBody());
  for (auto versions : module.getOps<exec::VersionsOp>())
    entryBodies.insert_range(
        versions.getNames().getAsValueRange<FlatSymbolRefAttr>());
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    pollInLoops(function, symbols);
    if (entryBodies.contains(function.getName()))
      continue;
    auto builder = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                                      &function.front());
    callRuntime(builder, "subfloorRtEnter", function, symbols);
  }
}
