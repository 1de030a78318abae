//===- PlaceBuffers.cpp - Where buffers live ------------------------------===//
//
// These choices bear only on speed. The runtime sees where each buffer really
// is, and copies it where an op needs it on the other side.
//
//===----------------------------------------------------------------------===//

#include "Placement.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_PLACEBUFFERSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static bool writes(Operation *op, Value buffer) {
  return hasEffect<MemoryEffects::Write>(op, buffer) || hasUnknownEffects(op);
}

static bool isOnHost(Value buffer, const BufferViewFlowAnalysis &flow) {
  return llvm::all_of(flow.resolveReverse(buffer), [&](Value origin) {
    auto alloc = origin.getDefiningOp<exec::AllocOp>();
    return !flow.mayBeTerminalBuffer(origin) ||
           (alloc && alloc.getPlace() == Place::CPU) ||
           isa_and_present<memref::AllocaOp, memref::GetGlobalOp, exec::MapOp>(
               origin.getDefiningOp());
  });
}

/// Makes a load or store access a view of just its element.
static void narrowToElement(OpOperand &buffer, MutableOperandRange indices) {
  ImplicitLocOpBuilder builder(buffer.getOwner()->getLoc(), buffer.getOwner());
  if (indices.empty())
    return;
  SmallVector<OpFoldResult> ones(indices.size(), builder.getIndexAttr(1));
  buffer.set(memref::SubViewOp::create(builder, buffer.get(),
                                       getAsOpFoldResult(OperandRange(indices)),
                                       ones, ones));
  indices.assign(SmallVector<Value>(
      indices.size(), arith::ConstantIndexOp::create(builder, 0)));
}

/// Brackets a host op, and the ops within it, with maps of their buffers.
static void mapOperands(Operation *op, const BufferViewFlowAnalysis &flow) {
  llvm::MapVector<Value, SmallVector<OpOperand *>> uses;
  // The source of a view is not mapped: the view would outlive the mapping, and
  // it reads no elements. The shape operand of a reshape is read, and is
  // mapped.
  auto view = dyn_cast<ViewLikeOpInterface>(op);
  op->walk([&](Operation *nested) {
    for (OpOperand &use : nested->getOpOperands())
      if (isa<MemRefType>(use.get().getType()) &&
          (!view || view.getViewSource() != use.get()) &&
          !op->isAncestor(use.get().getParentRegion()->getParentOp()) &&
          !isOnHost(use.get(), flow))
        uses[use.get()].push_back(&use);
  });
  if (auto load = dyn_cast<memref::LoadOp>(op); load && !uses.empty())
    narrowToElement(load.getMemrefMutable(), load.getIndicesMutable());
  if (auto store = dyn_cast<memref::StoreOp>(op); store && !uses.empty())
    narrowToElement(store.getMemrefMutable(), store.getIndicesMutable());

  OpBuilder builder(op);
  for (ArrayRef<OpOperand *> group : llvm::make_second_range(uses)) {
    builder.setInsertionPoint(op);
    Value mapped =
        exec::MapOp::create(builder, op->getLoc(), group.front()->get());
    bool isWritten = false;
    for (OpOperand *use : group) {
      use->set(mapped);
      isWritten |= writes(use->getOwner(), mapped);
    }
    builder.setInsertionPointAfter(op);
    exec::UnmapOp::create(builder, op->getLoc(), mapped, isWritten);
  }
}

static bool accessesMemoryOnHost(Operation *op, const SymbolTable &symbols) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return symbols.lookup<func::FuncOp>(call.getCallee()).isExternal();
  return !isa<RegionBranchOpInterface, memref::DeallocOp, exec::LaunchOp,
              exec::MapOp, exec::ResultOp, exec::UnmapOp>(op) &&
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>) &&
         !isMemoryEffectFree(op);
}

/// A buffer lives on the side that writes it. If both sides do, or neither, it
/// lives in `wanted`, the place of the result that it becomes.
static Place choosePlace(exec::AllocOp alloc, std::optional<Place> wanted,
                         const BufferViewFlowAnalysis &flow) {
  SmallVector<Operation *> writers = getWriters(alloc, flow);
  if (writers.empty())
    return wanted.value_or(isShapeLike(alloc) ? Place::CPU : Place::GPU);
  if (llvm::all_of(writers, llvm::IsaPred<exec::LaunchOp>))
    return Place::GPU;
  Place place = wanted.value_or(Place::GPU);
  return place == Place::GPU &&
                 llvm::none_of(writers, llvm::IsaPred<exec::LaunchOp>)
             ? Place::CPU
             : place;
}

static void placeBuffers(func::FuncOp function, exec::EntryOp entry,
                         const SymbolTable &symbols) {
  BufferViewFlowAnalysis flow(function);
  auto results = findResultAllocations(function, entry);
  function.walk([&](exec::AllocOp alloc) {
    std::optional<Place> wanted;
    if (auto *found = results.find(alloc); found != results.end())
      wanted = getResultPlace(entry, found->second);
    alloc.setPlace(choosePlace(alloc, wanted, flow));
  });

  SmallVector<Operation *> accesses;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isStructured = isa<linalg::LinalgOp>(op);
    if (isStructured || accessesMemoryOnHost(op, symbols))
      accesses.push_back(op);
    return isStructured ? WalkResult::skip() : WalkResult::advance();
  });
  for (Operation *op : accesses)
    mapOperands(op, flow);
}

namespace {

struct PlaceBuffersPass
    : subfloor::impl::PlaceBuffersPassBase<PlaceBuffersPass> {
  using PlaceBuffersPassBase::PlaceBuffersPassBase;

  void runOnOperation() override {
    if (!useDevice)
      return markAllAnalysesPreserved();
    SymbolTable symbols(getOperation());
    forEachFunction(getOperation(),
                    [&](func::FuncOp function, exec::EntryOp entry) {
                      placeBuffers(function, entry, symbols);
                    });
  }
};

} // namespace
