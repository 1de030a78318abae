//===- Inline.cpp - Inlining that keeps a program's size in bounds --------===//
//
// Upstream's inliner takes every call, from the leaves up. That copies the end
// of a chain of calls once for each link, and doubles the program for each
// function that calls the next twice. This pass decides from the leaves up, but
// inlines from the roots down, so that each op of the result is copied once.
//
//===----------------------------------------------------------------------===//

#include "mlir/Analysis/CallGraph.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/Inliner.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Transforms/Passes.h"
#include "llvm/ADT/SCCIterator.h"

namespace subfloor {
#define GEN_PASS_DEF_INLINEPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// A function of up to this many ops is inlined however often it is called.
constexpr int64_t kSmallFunction = 16;
/// A larger one is inlined if that adds no more ops than this to the program.
constexpr int64_t kMaxAddedOps = 256;
/// A call that stands in more regions than this stays, as many passes take time
/// quadratic in the depth of regions.
constexpr unsigned kMaxCallDepth = 16;

static unsigned countEnclosingRegions(Operation *op) {
  unsigned count = 0;
  for (; !isa<func::FuncOp>(op); op = op->getParentOp())
    ++count;
  return count;
}

namespace {

class CallInliner {
public:
  CallInliner(ModuleOp module, const CallGraph &graph);

  /// Inlines into the functions that can be reached from outside.
  void run();

private:
  func::FuncOp getCallee(func::CallOp call) const {
    return symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
  }
  bool shouldInline(func::CallOp call) const;
  void inlineInto(func::FuncOp function);

  ModuleOp module;
  SymbolTable symbols;
  InlinerInterface interface;
  /// The functions to inline, each with its size once its callees are inlined.
  DenseMap<Operation *, int64_t> chosen;
  SetVector<func::FuncOp> reached;
};

} // namespace

CallInliner::CallInliner(ModuleOp module, const CallGraph &graph)
    : module(module), symbols(module), interface(module.getContext()) {
  DenseMap<Operation *, int64_t> callCounts;
  module.walk([&](func::CallOp call) { ++callCounts[getCallee(call)]; });

  // This order has callees before their callers.
  for (auto cycle = llvm::scc_begin(&graph); !cycle.isAtEnd(); ++cycle) {
    const CallGraphNode *node = cycle->front();
    if (cycle.hasCycle() || node->isExternal())
      continue;
    Region *body = node->getCallableRegion();
    int64_t size = 0;
    body->walk([&](Operation *op) {
      auto call = dyn_cast<func::CallOp>(op);
      size += call ? chosen.lookup_or(getCallee(call), 1) : 1;
    });
    int64_t copies = callCounts.lookup(body->getParentOp()) - 1;
    if (size <= kSmallFunction || copies * size <= kMaxAddedOps)
      chosen[body->getParentOp()] = size;
  }
}

bool CallInliner::shouldInline(func::CallOp call) const {
  func::FuncOp callee = getCallee(call);
  return chosen.contains(callee) &&
         countEnclosingRegions(call) <= kMaxCallDepth &&
         (callee.getBody().hasOneBlock() ||
          isa<func::FuncOp>(call->getParentOp()));
}

void CallInliner::inlineInto(func::FuncOp function) {
  SmallVector<func::CallOp> calls;
  function.walk([&](func::CallOp call) { calls.push_back(call); });
  InlinerConfig config;
  auto cloneAndQueueCalls = [&](OpBuilder &builder, Region *body, Block *before,
                                Block *after, IRMapping &mapping, bool copies) {
    config.getCloneCallback()(builder, body, before, after, mapping, copies);
    body->walk([&](func::CallOp call) {
      calls.push_back(cast<func::CallOp>(mapping.lookup(call.getOperation())));
    });
  };

  // Inlining moves the ops that follow the call. Going in program order keeps
  // those few, because the later calls have not been expanded yet.
  std::reverse(calls.begin(), calls.end());
  while (!calls.empty()) {
    func::CallOp call = calls.pop_back_val();
    func::FuncOp callee = getCallee(call);
    size_t numQueued = calls.size();
    // Naming only the nearest caller keeps locations from growing with a chain.
    if (auto site = dyn_cast<CallSiteLoc>(call.getLoc()))
      call->setLoc(site.getCallee());
    if (shouldInline(call) &&
        succeeded(inlineCall(interface, cloneAndQueueCalls, call, callee,
                             &callee.getBody()))) {
      call.erase();
      std::reverse(calls.begin() + numQueued, calls.end());
    } else {
      reached.insert(callee);
    }
  }
}

void CallInliner::run() {
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic())
      reached.insert(function);
  for (auto entry : module.getOps<exec::EntryOp>())
    if (auto function = symbols.lookup<func::FuncOp>(entry.getBody()))
      reached.insert(function);
  // Inlining adds to the list as it goes.
  size_t numDone = 0;
  while (numDone < reached.size())
    inlineInto(reached[numDone++]);
}

namespace {

struct InlinePass : subfloor::impl::InlinePassBase<InlinePass> {
  void runOnOperation() override {
    CallInliner(getOperation(), getAnalysis<CallGraph>()).run();
  }
};

} // namespace
