//===- PlaceBuffers.cpp - Where buffers live and ops run ------------------===//
//
// These choices bear only on speed. The runtime sees where each buffer really
// is, and copies it where an op needs it on the other side.
//
//===----------------------------------------------------------------------===//

#include "KernelEligibility.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Runtime/ABI.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_PLACEBUFFERSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// The allocation that `buffer` is, in another type or shape.
static memref::AllocOp getWholeAllocation(Value buffer) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(buffer.getDefiningOp()))
    buffer = buffer.getDefiningOp()->getOperand(0);
  return buffer.getDefiningOp<memref::AllocOp>();
}

/// Makes every copy an elementwise op, so that it gets a kernel like any other.
static void generalizeCopies(func::FuncOp function) {
  function.walk([](memref::CopyOp op) {
    OpBuilder builder(op);
    if (!isa<MemRefType>(op.getSource().getType()) ||
        !isa<MemRefType>(op.getTarget().getType()))
      return;
    linalg::makeMemRefCopyOp(builder, op.getLoc(), op.getSource(),
                             op.getTarget());
    op.erase();
  });
}

/// Whether `value` could be a shape, or a step towards one (P3).
static bool isShapeLike(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return !type ||
         (type.hasStaticShape() && type.getNumElements() <= SUBFLOOR_MAX_RANK &&
          type.getElementType().isIntOrIndex());
}

static bool writes(Operation *op, Value buffer) {
  return hasEffect<MemoryEffects::Write>(op, buffer) || hasUnknownEffects(op);
}

namespace {

/// Splits the ops and buffers of one function between host and device.
class DevicePlacement {
public:
  explicit DevicePlacement(func::FuncOp function)
      : function(function), flow(function) {}

  /// `wanted` has the places of the allocations that become results.
  void run(const DenseMap<Operation *, SubfloorPlace> &wanted);

private:
  SmallVector<Operation *> getWriters(Value buffer);
  void keepWritersOnHost(Value buffer);
  bool isOnHost(Value buffer);
  void mapOperands(Operation *op);

  func::FuncOp function;
  BufferViewFlowAnalysis flow;
  DenseSet<Operation *> hostOps;
};

} // namespace

SmallVector<Operation *> DevicePlacement::getWriters(Value buffer) {
  SmallVector<Operation *> writers;
  for (Value origin : flow.resolveReverse(buffer))
    if (flow.mayBeTerminalBuffer(origin))
      for (Value alias : flow.resolve(origin))
        for (Operation *user : alias.getUsers())
          if (hasEffect<MemoryEffects::Write>(user, alias))
            writers.push_back(user);
  return writers;
}

/// Keeps on the host what computes `buffer` from small integer tensors.
void DevicePlacement::keepWritersOnHost(Value buffer) {
  SetVector<Value> worklist;
  worklist.insert(buffer);
  while (!worklist.empty()) {
    for (Operation *writer : getWriters(worklist.pop_back_val())) {
      auto op = dyn_cast<linalg::LinalgOp>(writer);
      if (op && llvm::all_of(op.getDpsInputs(), isShapeLike) &&
          hostOps.insert(op).second)
        worklist.insert_range(op.getDpsInputs());
    }
  }
}

bool DevicePlacement::isOnHost(Value buffer) {
  return llvm::all_of(flow.resolveReverse(buffer), [&](Value origin) {
    Operation *op = origin.getDefiningOp();
    return !flow.mayBeTerminalBuffer(origin) ||
           (isa_and_present<memref::AllocOp, memref::AllocaOp,
                            memref::GetGlobalOp>(op) &&
            !op->hasAttr(exec::kPlaceAttr));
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
void DevicePlacement::mapOperands(Operation *op) {
  llvm::MapVector<Value, SmallVector<OpOperand *>> uses;
  // A view, such as a reshape, outlives the mapping, and reads only its shape.
  auto view = dyn_cast<ViewLikeOpInterface>(op);
  op->walk([&](Operation *nested) {
    for (OpOperand &use : nested->getOpOperands())
      if (isa<MemRefType>(use.get().getType()) &&
          (!view || view.getViewSource() != use.get()) &&
          !op->isAncestor(use.get().getParentRegion()->getParentOp()) &&
          !isOnHost(use.get()))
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
    exec::UnmapOp::create(builder, op->getLoc(), isWritten);
  }
}

static bool accessesMemory(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
               op, call.getCalleeAttr())
        .isExternal();
  return !isa<RegionBranchOpInterface, memref::DeallocOp, exec::ResultOp>(op) &&
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>) &&
         !isMemoryEffectFree(op);
}

void DevicePlacement::run(const DenseMap<Operation *, SubfloorPlace> &wanted) {
  Builder builder(function);
  function.walk([&](memref::LoadOp load) {
    if (isShapeLike(load.getMemref()))
      keepWritersOnHost(load.getMemref());
  });
  function.walk([&](memref::ReshapeOp reshape) {
    keepWritersOnHost(reshape.getShape());
  });
  for (auto [alloc, place] : wanted)
    if (place != SUBFLOOR_GPU)
      keepWritersOnHost(alloc->getResult(0));

  SmallVector<Operation *> accesses;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    if (structured && !hostOps.contains(op) && canBeKernel(structured))
      op->setAttr(exec::kOnDeviceAttr, builder.getUnitAttr());
    else if (structured || accessesMemory(op))
      accesses.push_back(op);
    return structured ? WalkResult::skip() : WalkResult::advance();
  });

  // A buffer lives where it is last written, or else where it is wanted.
  function.walk([&](memref::AllocOp alloc) {
    SmallVector<Operation *> writers = getWriters(alloc);
    SubfloorPlace place = wanted.lookup_or(
        alloc,
        isShapeLike(alloc) && writers.empty() ? SUBFLOOR_CPU : SUBFLOOR_GPU);
    auto isOnDevice = [](Operation *op) {
      return op->hasAttr(exec::kOnDeviceAttr);
    };
    if (!writers.empty() && llvm::all_of(writers, isOnDevice))
      place = SUBFLOOR_GPU;
    else if (!writers.empty() && llvm::none_of(writers, isOnDevice) &&
             place == SUBFLOOR_GPU)
      place = SUBFLOOR_CPU;
    if (place != SUBFLOOR_CPU)
      alloc->setAttr(exec::kPlaceAttr, builder.getI64IntegerAttr(place));
  });
  for (Operation *op : accesses)
    mapOperands(op);
}

/// Marks the allocations that become results, and returns their places.
static DenseMap<Operation *, SubfloorPlace> markResults(func::FuncOp function) {
  DenseMap<Operation *, SubfloorPlace> places;
  auto words = function->getAttrOfType<DenseI64ArrayAttr>(exec::kSignatureAttr);
  if (!words)
    return places;
  FunctionSignature signature =
      runtime::decodeSignature(words.asArrayRef().data());
  for (auto result : function.getOps<exec::ResultOp>()) {
    memref::AllocOp alloc = getWholeAllocation(result.getValue());
    // In a later block, the allocation could run more than once.
    if (alloc && alloc->getBlock()->isEntryBlock() &&
        places.try_emplace(alloc, signature.results[result.getIndex()].place)
            .second)
      alloc->setAttr(exec::kResultAttr, result.getIndexAttr());
  }
  return places;
}

namespace {

struct PlaceBuffersPass
    : subfloor::impl::PlaceBuffersPassBase<PlaceBuffersPass> {
  using PlaceBuffersPassBase::PlaceBuffersPassBase;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      generalizeCopies(function);
      DenseMap<Operation *, SubfloorPlace> wanted = markResults(function);
      if (useDevice)
        DevicePlacement(function).run(wanted);
    }
  }
};

} // namespace
