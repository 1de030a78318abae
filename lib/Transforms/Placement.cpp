//===- Placement.cpp - Which side works on a buffer -----------------------===//

#include "Placement.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace subfloor;

void subfloor::forEachFunction(
    ModuleOp module, function_ref<void(func::FuncOp, exec::EntryOp)> visit) {
  DenseMap<StringAttr, exec::EntryOp> entries;
  for (auto entry : module.getOps<exec::EntryOp>())
    entries[entry.getBodyAttr().getAttr()] = entry;
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal())
      visit(function, entries.lookup(function.getNameAttr()));
}

/// The allocation that `buffer` is, in another type or shape.
static exec::AllocOp getWholeAllocation(Value buffer) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  return buffer.getDefiningOp<exec::AllocOp>();
}

llvm::MapVector<exec::AllocOp, unsigned>
subfloor::findResultAllocations(func::FuncOp function, exec::EntryOp entry) {
  llvm::MapVector<exec::AllocOp, unsigned> allocations;
  if (!entry)
    return allocations;
  for (auto result : function.getOps<exec::ResultOp>()) {
    exec::AllocOp alloc = getWholeAllocation(result.getValue());
    // In a later block, the allocation could run more than once.
    if (alloc && alloc->getBlock()->isEntryBlock())
      allocations.try_emplace(alloc, result.getIndex());
  }
  return allocations;
}

Place subfloor::getResultPlace(exec::EntryOp entry, unsigned index) {
  return cast<exec::PortAttr>(entry.getResultPorts()[index]).getPlace();
}

SmallVector<Operation *>
subfloor::getWriters(Value buffer, const BufferViewFlowAnalysis &flow) {
  SmallVector<Operation *> writers;
  for (Value origin : flow.resolveReverse(buffer))
    if (flow.mayBeTerminalBuffer(origin))
      for (Value alias : flow.resolve(origin))
        for (Operation *user : alias.getUsers())
          if (hasEffect<MemoryEffects::Write>(user, alias))
            writers.push_back(user);
  return writers;
}

bool subfloor::isShapeLike(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return !type ||
         (type.hasStaticShape() && type.getNumElements() <= SUBFLOOR_MAX_RANK &&
          type.getElementType().isIntOrIndex());
}
