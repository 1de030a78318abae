//===- ResultDTypes.cpp - The sign of results (R3) ------------------------===//

#include "subfloor/Dialect/ResultDTypes.h"

#include "mlir/Analysis/SliceWalk.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;
using namespace subfloor;

static std::optional<DType> getRecordedDType(FunctionOpInterface function,
                                             unsigned index) {
  auto name = function.getResultAttrOfType<StringAttr>(index, kResultDTypeAttr);
  return name ? symbolizeDType(name) : std::nullopt;
}

LogicalResult SubfloorDialect::verifyRegionResultAttribute(
    Operation *op, unsigned, unsigned index, NamedAttribute attribute) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function || attribute.getName() != kResultDTypeAttr)
    return op->emitOpError()
           << "has the unknown attribute " << attribute.getName();
  std::optional<DType> dtype = getRecordedDType(function, index);
  if (!dtype)
    return op->emitOpError()
           << "needs the name of a dtype as " << attribute.getName();
  // Lowering may turn the result into a type that has no elements to compare.
  auto type = dyn_cast<TensorType>(function.getResultTypes()[index]);
  if (type && !canHoldDType(type.getElementType(), *dtype))
    return op->emitOpError() << "has a result of type " << type
                             << ", which cannot hold " << attribute.getValue();
  return success();
}

//===----------------------------------------------------------------------===//
// Finding the producers
//===----------------------------------------------------------------------===//

/// The values that `function` may return as result `index`.
static SmallVector<Value> getReturned(FunctionOpInterface function,
                                      unsigned index) {
  SmallVector<Value> values;
  for (Block &block : function.getFunctionBody())
    if (block.back().hasTrait<OpTrait::ReturnLike>())
      values.push_back(block.back().getOperand(index));
  return values;
}

/// The values that control flow may hand on as `value`.
static SmallVector<Value> getPredecessors(Value value) {
  Operation *owner = isa<OpResult>(value)
                         ? value.getDefiningOp()
                         : value.getParentBlock()->getParentOp();
  auto branch = dyn_cast<RegionBranchOpInterface>(owner);
  if (!branch ||
      (isa<BlockArgument>(value) && !value.getParentBlock()->isEntryBlock()))
    return getControlFlowPredecessors(value).value_or(SmallVector<Value>());
  // Upstream's walk takes a loop's induction variable for a carried value.
  RegionBranchInverseSuccessorMapping sources;
  branch.getSuccessorInputOperandMapping(sources);
  return llvm::map_to_vector(sources[value],
                             [](OpOperand *source) { return source->get(); });
}

/// Without `symbols`, a call counts as a producer.
static Producers walkProducers(FunctionOpInterface function, unsigned index,
                               SymbolTableCollection *symbols) {
  Producers producers;
  auto noteDType = [&](std::optional<DType> dtype) {
    producers.isUnsigned |= dtype && isUnsigned(*dtype);
  };
  DenseMap<Operation *, SmallVector<CallOpInterface>> callsFollowed;
  DenseMap<Operation *, SmallVector<unsigned>> argumentsReached;
  (void)walkSlice(getReturned(function, index), [&](Value value) {
    if (auto cast = value.getDefiningOp<tensor::CastOp>())
      return WalkContinuation::advanceTo(cast.getSource());
    auto call = value.getDefiningOp<CallOpInterface>();
    if (auto callee = dyn_cast_if_present<FunctionOpInterface>(
            call && symbols ? call.resolveCallableInTable(symbols) : nullptr)) {
      unsigned result = cast<OpResult>(value).getResultNumber();
      noteDType(getRecordedDType(callee, result));
      callsFollowed[callee].push_back(call);
      SmallVector<Value> sources = getReturned(callee, result);
      // The walk does not enter the callee a second time.
      for (unsigned argument : argumentsReached.lookup(callee))
        sources.push_back(call.getArgOperands()[argument]);
      return WalkContinuation::advanceTo(sources);
    }
    auto argument = dyn_cast<BlockArgument>(value);
    if (argument && argument.getOwner()->isEntryBlock()) {
      auto calls = callsFollowed.find(argument.getOwner()->getParentOp());
      if (calls != callsFollowed.end()) {
        argumentsReached[calls->first].push_back(argument.getArgNumber());
        return WalkContinuation::advanceTo(
            llvm::map_to_vector(calls->second, [&](CallOpInterface caller) {
              return caller.getArgOperands()[argument.getArgNumber()];
            }));
      }
    }
    if (auto predecessors = getPredecessors(value); !predecessors.empty())
      return WalkContinuation::advanceTo(predecessors);
    if (auto op = value.getDefiningOp<ArrayOpInterface>())
      noteDType(op.getDtype());
    producers.values.push_back(value);
    return WalkContinuation::skip();
  });
  if (std::optional<DType> recorded = getRecordedDType(function, index))
    producers.isUnsigned = isUnsigned(*recorded);
  return producers;
}

Producers subfloor::findProducers(FunctionOpInterface function, unsigned index,
                                  SymbolTableCollection &symbols) {
  return walkProducers(function, index, &symbols);
}

//===----------------------------------------------------------------------===//
// Recording
//===----------------------------------------------------------------------===//

static bool isSignlessTensor(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor && tensor.getElementType().isSignlessInteger() &&
         inferDType(tensor.getElementType()).value_or(DType::Bool) !=
             DType::Bool;
}

/// Whether only the op's attribute says that its results are unsigned.
static bool hidesSign(ArrayOpInterface op) {
  return isUnsigned(op.getDtype()) && isSignlessTensor(op.getType());
}

static SmallVector<unsigned>
getUnrecordedResults(FunctionOpInterface function) {
  SmallVector<unsigned> indices;
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    if (isSignlessTensor(type) && !getRecordedDType(function, index))
      indices.push_back(index);
  return indices;
}

bool subfloor::hasUnrecordedSign(ArrayOpInterface op) {
  if (!hidesSign(op))
    return false;
  auto function = op->getParentOfType<FunctionOpInterface>();
  return function && !getUnrecordedResults(function).empty();
}

static bool hasCall(const Producers &producers) {
  return llvm::any_of(producers.values, [](Value value) {
    return value.getDefiningOp<CallOpInterface>();
  });
}

/// Whether a pass that sees only `function` must leave a result unrecorded.
static bool needsOtherFunctions(FunctionOpInterface function,
                                const Producers &producers) {
  if (!producers.isUnsigned)
    return hasCall(producers);
  // Inlining drops the record, so for a caller's sake the ops must stay.
  return llvm::all_of(producers.values,
                      [](Value value) {
                        auto op = value.getDefiningOp<ArrayOpInterface>();
                        return op && hidesSign(op);
                      }) &&
         function->getBlock() &&
         !llvm::hasSingleElement(
             function->getBlock()->getOps<FunctionOpInterface>());
}

/// Records each result whose producers and callers are all in sight.
static bool record(RewriterBase &rewriter, FunctionOpInterface function,
                   SymbolTableCollection *symbols) {
  bool hasChanged = false;
  for (unsigned index : getUnrecordedResults(function)) {
    Producers producers = walkProducers(function, index, symbols);
    if (!symbols && needsOtherFunctions(function, producers))
      continue;
    DType dtype =
        *inferDType(getElementTypeOrSelf(function.getResultTypes()[index]));
    if (producers.isUnsigned)
      dtype = getUnsignedDType(dtype);
    rewriter.modifyOpInPlace(function, [&] {
      function.setResultAttr(index, kResultDTypeAttr,
                             rewriter.getStringAttr(stringifyDType(dtype)));
    });
    hasChanged = true;
  }
  return hasChanged;
}

static bool recordAll(RewriterBase &rewriter, Operation *root) {
  WalkResult search = root->walk([](ArrayOpInterface op) {
    return hidesSign(op) ? WalkResult::interrupt() : WalkResult::advance();
  });
  if (!search.wasInterrupted())
    return false;
  SymbolTableCollection symbols;
  bool hasChanged = false;
  root->walk([&](FunctionOpInterface function) {
    // Where a function is the root, another thread may be changing the others.
    if (!function.isExternal())
      hasChanged |=
          record(rewriter, function, function == root ? nullptr : &symbols);
  });
  return hasChanged;
}

void subfloor::recordResultDTypes(Operation *root) {
  IRRewriter rewriter(root->getContext());
  recordAll(rewriter, root);
}

/// Whether a result of `function` that is not recorded yet may be unsigned.
static bool mayReturnUnsigned(FunctionOpInterface function) {
  return llvm::any_of(getUnrecordedResults(function), [&](unsigned index) {
    Producers producers = walkProducers(function, index, /*symbols=*/nullptr);
    return producers.isUnsigned || hasCall(producers);
  });
}

namespace {

/// The canonicalizer visits a function before its body. At the first function
/// of a module nothing is folded yet, so that is where all are recorded.
struct RecordModule : OpInterfaceRewritePattern<FunctionOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(FunctionOpInterface first,
                                PatternRewriter &rewriter) const override {
    auto functions = first->getBlock()->getOps<FunctionOpInterface>();
    // The function is visited again after each change in it, so searching the
    // whole module every time would take quadratic time.
    return success(first == *functions.begin() &&
                   llvm::any_of(functions, mayReturnUnsigned) &&
                   recordAll(rewriter, first->getParentOp()));
  }
};

/// For a pass that runs on one function, and so may not look at the others.
struct RecordOwnFunction : OpInterfaceRewritePattern<ArrayOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(ArrayOpInterface op,
                                PatternRewriter &rewriter) const override {
    if (!hasUnrecordedSign(op) ||
        !record(rewriter, op->getParentOfType<FunctionOpInterface>(), nullptr))
      return failure();
    // Has the op visited again, now that it may fold.
    rewriter.modifyOpInPlace(op, [] {});
    return success();
  }
};

} // namespace

void subfloor::populateResultDTypePatterns(RewritePatternSet &patterns) {
  constexpr unsigned kBeforeAllOthers = 100;
  patterns.add<RecordModule, RecordOwnFunction>(patterns.getContext(),
                                                kBeforeAllOthers);
}
