//===- OutlineKernels.cpp - From linalg ops to launches -------------------===//

#include "KernelEligibility.h"
#include "Placement.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;
using exec::InputKind;

/// Up to this many elements, scalar code on the host beats a launch.
constexpr int64_t kMaxInlineElements = 4;

//===----------------------------------------------------------------------===//
// Choosing the ops
//===----------------------------------------------------------------------===//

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

/// Leaves a fill of new memory with zeros to the allocator, which may get them
/// from the system for free (E1).
static bool takeZeroFill(memref::AllocOp alloc) {
  auto fill = dyn_cast_if_present<linalg::FillOp>(alloc->getNextNode());
  if (!fill || fill.output() != alloc.getResult() ||
      !(matchPattern(fill.value(), m_Zero()) ||
        matchPattern(fill.value(), m_PosZeroFloat())))
    return false;
  fill.erase();
  return true;
}

/// Hands every allocation to the runtime.
static void convertAllocations(func::FuncOp function) {
  SmallVector<memref::AllocOp> allocations;
  function.walk([&](memref::AllocOp op) {
    if (op.getType().getLayout().isIdentity())
      allocations.push_back(op);
  });
  IRRewriter rewriter(function.getContext());
  for (memref::AllocOp op : allocations) {
    bool isZeroed = takeZeroFill(op);
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<exec::AllocOp>(
        op, op.getType(), op.getDynamicSizes(), Place::CPU, isZeroed,
        /*for_result=*/nullptr);
  }
}

/// The ops that compute, from small integer tensors, what the host goes on to
/// read: shapes (P3), and results that are placed there.
static DenseSet<Operation *> findOpsForHost(func::FuncOp function,
                                            exec::EntryOp entry) {
  SetVector<Value> worklist;
  function.walk([&](memref::LoadOp load) {
    if (isShapeLike(load.getMemref()))
      worklist.insert(load.getMemref());
  });
  function.walk([&](memref::ReshapeOp op) { worklist.insert(op.getShape()); });
  for (auto [alloc, index] : findResultAllocations(function, entry))
    if (getResultPlace(entry, index) != Place::GPU)
      worklist.insert(alloc);

  BufferViewFlowAnalysis flow(function);
  DenseSet<Operation *> ops;
  while (!worklist.empty()) {
    for (Operation *writer : getWriters(worklist.pop_back_val(), flow)) {
      auto op = dyn_cast<linalg::LinalgOp>(writer);
      if (op && llvm::all_of(op.getDpsInputs(), isShapeLike) &&
          ops.insert(op).second)
        worklist.insert_range(op.getDpsInputs());
    }
  }
  return ops;
}

static bool isTiny(linalg::LinalgOp op) {
  auto type = cast<MemRefType>(op.getDpsInits().front().getType());
  return type.hasStaticShape() &&
         static_cast<uint64_t>(type.getNumElements()) <= kMaxInlineElements;
}

//===----------------------------------------------------------------------===//
// Outlining
//===----------------------------------------------------------------------===//

/// Whether `operand` may turn out to be constant along a row.
static bool mayBeBroadcast(linalg::LinalgOp op, OpOperand *operand) {
  Value buffer = operand->get();
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>()) {
    if (isa<exec::BroadcastOp>(view))
      return true;
    buffer = view.getViewSource();
  }
  return !op.getMatchingIndexingMap(operand).isFunctionOfDim(op.getNumLoops() -
                                                             1);
}

/// Whether `value` is used as a divisor, which pays to know as constant.
static bool isDivisor(Value value) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    if (auto require = dyn_cast<exec::RequireOp>(user))
      return isDivisor(require);
    auto division = dyn_cast<exec::DivModOp>(user);
    return division && division.getRhs() == value;
  });
}

static InputKind getKind(linalg::LinalgOp op, OpOperand *operand,
                         bool onDevice) {
  if (!isa<MemRefType>(operand->get().getType()))
    return InputKind::Value;
  if (readsOneElement(op.getMatchingIndexingMap(operand)))
    return InputKind::Scalar;
  bool divides = isDivisor(op.getMatchingBlockArgument(operand));
  if (mayBeBroadcast(op, operand))
    return divides ? InputKind::Divisor : InputKind::Broadcast;
  // On the CPU, the rows that share a divisor also share its preparation.
  bool repeats = !op.getMatchingIndexingMap(operand).isPermutation();
  return divides && repeats && !onDevice ? InputKind::Divisor
                                         : InputKind::Array;
}

/// Asks an allocation's operands, so that the memory itself gets no new use.
static SmallVector<OpFoldResult> getSizes(ImplicitLocOpBuilder &builder,
                                          Value buffer) {
  if (auto alloc = buffer.getDefiningOp<exec::AllocOp>())
    return getMixedValues(alloc.getType().getShape(), alloc.getDynamicSizes(),
                          builder);
  return memref::getMixedSizes(builder, builder.getLoc(), buffer);
}

/// The body of `op` as a kernel of `parameters`, its constants copied in.
static exec::KernelOp createKernel(linalg::LinalgOp op, ValueRange parameters,
                                   ArrayRef<InputKind> kinds, bool onDevice) {
  ImplicitLocOpBuilder builder(op.getLoc(), op.getContext());
  OperandRange yielded = op.getBlock()->getTerminator()->getOperands();
  auto kernel = exec::KernelOp::create(
      builder, "kernel",
      builder.getFunctionType(parameters, yielded.getTypes()),
      builder.getAttr<exec::InputsAttr>(kinds), onDevice, /*checker=*/nullptr,
      /*checked_inputs=*/nullptr, /*code=*/nullptr);
  Block *body = builder.createBlock(&kernel.getRegion());
  IRMapping mapping;
  for (Value parameter : parameters)
    mapping.map(parameter, body->addArgument(parameter.getType(), op.getLoc()));
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    if (!mapping.contains(use->get()))
      builder.clone(*use->get().getDefiningOp(), mapping);
  });
  for (Operation &nested : op.getBlock()->without_terminator())
    builder.clone(nested, mapping);
  exec::YieldOp::create(
      builder,
      llvm::map_to_vector(yielded,
                          [&](Value value) { return mapping.lookup(value); }),
      /*kept=*/ValueRange());
  return kernel;
}

namespace {

/// Compares kernels by all but their names and locations.
struct ByContents : DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *kernel) {
    llvm::hash_code hash(0);
    for (Operation &op : kernel->getRegion(0).front())
      hash = llvm::hash_combine(
          hash,
          OperationEquivalence::computeHash(
              &op, [](Value value) { return hash_value(value.getType()); },
              OperationEquivalence::ignoreHashValue,
              OperationEquivalence::IgnoreLocations));
    return hash;
  }
  static bool isEqual(Operation *a, Operation *b) {
    if (a == b)
      return true;
    return b != getEmptyKey() && b != getTombstoneKey() && a != getEmptyKey() &&
           a != getTombstoneKey() &&
           cast<exec::KernelOp>(a).getInputs() ==
               cast<exec::KernelOp>(b).getInputs() &&
           OperationEquivalence::isRegionEquivalentTo(
               &a->getRegion(0), &b->getRegion(0),
               OperationEquivalence::IgnoreLocations);
  }
};

class Outliner {
public:
  Outliner(ModuleOp module, bool onDevice)
      : symbols(module), onDevice(onDevice) {}

  void replaceByLaunch(linalg::LinalgOp op);

private:
  /// Adds `kernel` to the module, unless that has an equal one.
  StringAttr intern(exec::KernelOp kernel);

  SymbolTable symbols;
  bool onDevice;
  DenseSet<Operation *, ByContents> kernels;
};

} // namespace

StringAttr Outliner::intern(exec::KernelOp kernel) {
  auto [known, isNew] = kernels.insert(kernel);
  if (!isNew) {
    kernel.erase();
    return SymbolTable::getSymbolName(*known);
  }
  // The table would look for a free name by counting up from 0 each time.
  kernel.setSymName("kernel" + std::to_string(kernels.size() - 1));
  return symbols.insert(kernel);
}

void Outliner::replaceByLaunch(linalg::LinalgOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Value> inputs, parameters;
  SmallVector<AffineMap> maps;
  SmallVector<InputKind> kinds;
  for (OpOperand *operand : getReadOperands(op)) {
    inputs.push_back(operand->get());
    parameters.push_back(op.getMatchingBlockArgument(operand));
    maps.push_back(op.getMatchingIndexingMap(operand));
    kinds.push_back(getKind(op, operand, onDevice));
  }
  for (Value capture : getCaptures(op)) {
    inputs.push_back(capture);
    parameters.push_back(capture);
    maps.push_back(AffineMap::get(op.getNumLoops(), 0, op.getContext()));
    kinds.push_back(InputKind::Value);
  }
  for (OpOperand &output : op.getDpsInitsMutable())
    maps.push_back(op.getMatchingIndexingMap(&output));

  SmallVector<OpFoldResult> sizes = applyPermutationMap<OpFoldResult>(
      inversePermutation(maps[inputs.size()]),
      getSizes(builder, op.getDpsInits().front()));
  SmallVector<Attribute> checks;
  for (auto check : op.getBlock()->getOps<exec::RequireOp>())
    checks.push_back(check.getLoc());
  exec::LaunchOp::create(
      builder, intern(createKernel(op, parameters, kinds, onDevice)).getValue(),
      getValueOrCreateConstantIndexOp(builder, op.getLoc(), sizes), inputs,
      op.getDpsInits(), /*result_indices=*/nullptr,
      builder.getAffineMapArrayAttr(maps), builder.getArrayAttr(checks));
  op.erase();
}

namespace {

struct OutlineKernelsPass
    : subfloor::impl::OutlineKernelsPassBase<OutlineKernelsPass> {
  using OutlineKernelsPassBase::OutlineKernelsPassBase;

  void runOnOperation() override {
    Outliner outliner(getOperation(), useDevice);
    forEachFunction(
        getOperation(), [&](func::FuncOp function, exec::EntryOp entry) {
          generalizeCopies(function);
          convertAllocations(function);
          DenseSet<Operation *> hostOps;
          if (useDevice)
            hostOps = findOpsForHost(function, entry);
          function.walk<WalkOrder::PreOrder>([&](linalg::LinalgOp op) {
            if (op.hasPureBufferSemantics() && canBeKernel(op) &&
                !(useDevice ? hostOps.contains(op) : isTiny(op)))
              outliner.replaceByLaunch(op);
            return WalkResult::skip();
          });
        });
  }
};

} // namespace
