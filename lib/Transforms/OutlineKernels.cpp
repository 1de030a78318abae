//===- OutlineKernels.cpp - From linalg ops to launches -------------------===//

#include "KernelEligibility.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Runtime/ABI.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;
using runtime::OperandKind;

/// Up to this many elements, scalar code on the host beats a launch.
constexpr int64_t kMaxInlineElements = 4;

/// Whether some layout of the loops could make `operand` constant along a row.
static bool mayBeBroadcast(linalg::LinalgOp op, OpOperand *operand) {
  Value buffer = operand->get();
  while (auto cast = buffer.getDefiningOp<memref::CastOp>())
    buffer = cast.getSource();
  return buffer.getDefiningOp<memref::ReinterpretCastOp>() ||
         !op.getMatchingIndexingMap(operand).isFunctionOfDim(op.getNumLoops() -
                                                             1);
}

/// Whether `value` is used as a divisor, which pays to know as constant.
static bool isDivisor(Value value) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    if (auto require = dyn_cast<exec::RequireOp>(user))
      return isDivisor(require);
    auto division = dyn_cast<exec::FloorDivOp>(user);
    return division && division.getRhs() == value;
  });
}

static OperandKind getKind(linalg::LinalgOp op, OpOperand *operand) {
  if (!isa<MemRefType>(operand->get().getType()))
    return OperandKind::Value;
  if (readsOneElement(op.getMatchingIndexingMap(operand)))
    return OperandKind::Scalar;
  if (!mayBeBroadcast(op, operand))
    return OperandKind::Array;
  return isDivisor(op.getMatchingBlockArgument(operand))
             ? OperandKind::Divisor
             : OperandKind::Broadcast;
}

/// The body of `op` as a function of `parameters`, its constants copied in.
static func::FuncOp createElementFunction(linalg::LinalgOp op,
                                          ValueRange parameters) {
  ImplicitLocOpBuilder builder(op.getLoc(), op.getContext());
  OperandRange yielded = op.getBlock()->getTerminator()->getOperands();
  auto function = func::FuncOp::create(
      builder, "kernel",
      builder.getFunctionType(parameters, yielded.getTypes()));
  function.setPrivate();
  builder.setInsertionPointToStart(function.addEntryBlock());
  IRMapping mapping;
  mapping.map(parameters, function.getArguments());
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    if (!mapping.contains(use->get()))
      builder.clone(*use->get().getDefiningOp(), mapping);
  });
  for (Operation &nested : op.getBlock()->without_terminator())
    builder.clone(nested, mapping);
  func::ReturnOp::create(builder,
                         llvm::map_to_vector(yielded, [&](Value value) {
                           return mapping.lookup(value);
                         }));
  return function;
}

/// Leaves a fill of new memory with zeros to the allocator, which may get them
/// from the system for free (E1).
static bool foldIntoAllocation(linalg::LinalgOp op) {
  auto fill = dyn_cast<linalg::FillOp>(op.getOperation());
  if (!fill || !(matchPattern(fill.value(), m_Zero()) ||
                 matchPattern(fill.value(), m_PosZeroFloat())))
    return false;
  auto alloc = fill.output().getDefiningOp<memref::AllocOp>();
  if (!alloc || alloc->getNextNode() != fill)
    return false;
  alloc->setAttr(exec::kZeroedAttr, UnitAttr::get(op.getContext()));
  return true;
}

/// Whether `op` computes the one result of its entry, as the last thing there.
static bool isFinal(linalg::LinalgOp op) {
  OpOperand *init = op.getDpsInitOperand(0);
  Value buffer = init->get();
  if (op.getNumDpsInits() != 1 || !buffer.getDefiningOp<memref::AllocOp>() ||
      !op.getMatchingIndexingMap(init).isIdentity())
    return false;
  unsigned numResults = 0;
  for (Operation *next = op->getNextNode(); next; next = next->getNextNode()) {
    auto cast = dyn_cast<memref::CastOp>(next);
    auto result = dyn_cast<exec::ResultOp>(next);
    if (cast && cast.getSource() == buffer)
      buffer = cast;
    else if (result && result.getIndex() == 0 && result.getValue() == buffer)
      ++numResults;
    else if (!isa<memref::DeallocOp, func::ReturnOp>(next))
      return false;
  }
  return numResults == 1;
}

/// Whether the checks of `op` are all on inputs of one element.
static bool hasUniformChecks(linalg::LinalgOp op) {
  return llvm::all_of(
      op.getBlock()->getOps<exec::RequireOp>(), [&](exec::RequireOp check) {
        auto argument = dyn_cast<BlockArgument>(check.getValue());
        return argument && argument.getOwner() == op.getBlock() &&
               readsOneElement(op.getMatchingIndexingMap(
                   op.getMatchingOpOperand(argument)));
      });
}

namespace {

/// Compares functions by their bodies alone.
struct ByBody : DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *function) {
    llvm::hash_code hash(0);
    for (Operation &op : function->getRegion(0).front())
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
           OperationEquivalence::isRegionEquivalentTo(
               &a->getRegion(0), &b->getRegion(0),
               OperationEquivalence::IgnoreLocations);
  }
};

struct OutlineKernelsPass
    : subfloor::impl::OutlineKernelsPassBase<OutlineKernelsPass> {
  using OutlineKernelsPassBase::OutlineKernelsPassBase;

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    DenseSet<Operation *, ByBody> kernels;
    auto intern = [&](func::FuncOp function) {
      auto [kernel, isNew] = kernels.insert(function);
      if (isNew)
        symbols.insert(function);
      else
        function.erase();
      return cast<func::FuncOp>(*kernel);
    };
    getOperation().walk([&](linalg::LinalgOp op) {
      if (!foldIntoAllocation(op)) {
        if (!shouldOutline(op))
          return;
        createLaunch(op, intern);
      }
      op.erase();
    });
  }

  bool shouldOutline(linalg::LinalgOp op) {
    if (useDevice)
      return op->hasAttr(exec::kOnDeviceAttr);
    if (!op.hasPureBufferSemantics() || !canBeKernel(op))
      return false;
    auto type = cast<MemRefType>(op.getDpsInits().front().getType());
    return !type.hasStaticShape() ||
           static_cast<uint64_t>(type.getNumElements()) > kMaxInlineElements;
  }

  void createLaunch(linalg::LinalgOp op,
                    function_ref<func::FuncOp(func::FuncOp)> intern) {
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    SmallVector<Value> inputs, parameters;
    SmallVector<AffineMap> maps;
    SmallVector<int8_t> kinds;
    auto describe = [&](AffineMap map, OperandKind kind) {
      maps.push_back(map);
      kinds.push_back(static_cast<int8_t>(kind));
    };
    for (OpOperand *operand : getReadOperands(op)) {
      inputs.push_back(operand->get());
      parameters.push_back(op.getMatchingBlockArgument(operand));
      describe(op.getMatchingIndexingMap(operand), getKind(op, operand));
    }
    for (Value capture : getCaptures(op)) {
      inputs.push_back(capture);
      parameters.push_back(capture);
      describe(AffineMap::get(op.getNumLoops(), 0, op.getContext()),
               OperandKind::Value);
    }
    for (OpOperand &output : op.getDpsInitsMutable())
      describe(op.getMatchingIndexingMap(&output), OperandKind::Array);

    SmallVector<OpFoldResult> sizes = applyPermutationMap<OpFoldResult>(
        inversePermutation(maps[inputs.size()]),
        memref::getMixedSizes(builder, op.getLoc(), op.getDpsInits().front()));
    SmallVector<Attribute> errors;
    for (auto check : op.getBlock()->getOps<exec::RequireOp>())
      errors.append(
          {builder.getStringAttr(exec::formatLocation(check.getLoc())),
           check.getMessageAttr()});
    exec::LaunchOp::create(
        builder,
        SymbolRefAttr::get(intern(createElementFunction(op, parameters))),
        getValueOrCreateConstantIndexOp(builder, op.getLoc(), sizes), inputs,
        op.getDpsInits(), builder.getAffineMapArrayAttr(maps), kinds,
        builder.getArrayAttr(errors), useDevice, isFinal(op),
        hasUniformChecks(op), /*wide=*/nullptr,
        /*uniform=*/nullptr);
  }
};

} // namespace
