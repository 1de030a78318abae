//===- LayoutBarriers.cpp - Keeping layout inference linear ---------------===//

#include "LayoutBarriers.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace subfloor;

/// A nest with at most this many yields gets no barriers. Upstream's search is
/// still quick there, and a barrier would hide static strides.
constexpr size_t kMaxYields = 8;

/// The tensors that the regions within `root` yield, if they need barriers.
static SmallVector<OpOperand *> findCostlyYields(Operation *root) {
  SmallVector<OpOperand *> tensors;
  size_t numYields = 0;
  root->walk([&](RegionBranchTerminatorOpInterface yield) {
    size_t before = tensors.size();
    for (OpOperand &operand : yield->getOpOperands())
      if (isa<RankedTensorType>(operand.get().getType()))
        tensors.push_back(&operand);
    numYields += tensors.size() > before;
  });
  if (numYields <= kMaxYields)
    tensors.clear();
  return tensors;
}

static func::FuncOp createIdentity(Location loc, Type type) {
  OpBuilder builder(loc.getContext());
  auto function = func::FuncOp::create(loc, "__subfloor_identity",
                                       builder.getFunctionType(type, type));
  function.setPrivate();
  builder.setInsertionPointToStart(function.addEntryBlock());
  func::ReturnOp::create(builder, loc, function.getArgument(0));
  return function;
}

LayoutBarriers::LayoutBarriers(ModuleOp module) : module(module) {
  SmallVector<OpOperand *> tensors;
  for (auto function : module.getOps<func::FuncOp>())
    for (Operation &op : function.getOps())
      tensors.append(findCostlyYields(&op));

  SymbolTable symbols(module);
  DenseMap<Type, func::FuncOp> byType;
  for (OpOperand *tensor : tensors) {
    Operation *yield = tensor->getOwner();
    func::FuncOp &identity = byType[tensor->get().getType()];
    if (!identity) {
      identity = createIdentity(module.getLoc(), tensor->get().getType());
      identities[symbols.insert(identity)] = identity;
    }
    OpBuilder builder(yield);
    tensor->set(
        func::CallOp::create(builder, yield->getLoc(), identity, tensor->get())
            .getResult(0));
  }
}

void LayoutBarriers::remove() {
  if (identities.empty())
    return;
  module.walk([&](func::CallOp call) {
    if (!identities.contains(call.getCalleeAttr().getAttr()))
      return;
    call.replaceAllUsesWith(call.getOperands());
    call.erase();
  });
  for (Operation *identity : llvm::make_second_range(identities))
    identity->erase();
  identities.clear();
}
