//===- CreateEntries.cpp - Entries for the public functions ---------------===//

#include "mlir/Analysis/SliceWalk.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Runtime/ABI.h"
#include "subfloor/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

namespace subfloor {
#define GEN_PASS_DEF_CREATEENTRIESPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static_assert(kDynamicExtent == ShapedType::kDynamic);

/// The values that `function` may return as result `index`.
static SmallVector<Value> getReturned(func::FuncOp function, unsigned index) {
  SmallVector<Value> values;
  for (auto op : function.getOps<func::ReturnOp>())
    values.push_back(op.getOperand(index));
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

/// Follows a result back through casts, control flow and calls, to the values
/// that it may be a plain copy of.
static SmallVector<Value> findProducers(func::FuncOp function, unsigned index,
                                        SymbolTable &symbols) {
  SmallVector<Value> producers;
  DenseMap<Operation *, SmallVector<func::CallOp>> callsFollowed;
  DenseMap<Operation *, SmallVector<unsigned>> argumentsReached;
  (void)walkSlice(getReturned(function, index), [&](Value value) {
    if (auto cast = value.getDefiningOp<tensor::CastOp>())
      return WalkContinuation::advanceTo(cast.getSource());
    if (auto call = value.getDefiningOp<func::CallOp>()) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      callsFollowed[callee].push_back(call);
      SmallVector<Value> sources =
          getReturned(callee, cast<OpResult>(value).getResultNumber());
      // The walk does not enter the callee a second time.
      for (unsigned argument : argumentsReached.lookup(callee))
        sources.push_back(call.getOperand(argument));
      return WalkContinuation::advanceTo(sources);
    }
    auto argument = dyn_cast<BlockArgument>(value);
    if (argument && argument.getOwner()->isEntryBlock()) {
      auto calls = callsFollowed.find(argument.getOwner()->getParentOp());
      if (calls != callsFollowed.end()) {
        argumentsReached[calls->first].push_back(argument.getArgNumber());
        return WalkContinuation::advanceTo(
            llvm::map_to_vector(calls->second, [&](func::CallOp call) {
              return call.getOperand(argument.getArgNumber());
            }));
      }
    }
    if (auto predecessors = getPredecessors(value); !predecessors.empty())
      return WalkContinuation::advanceTo(predecessors);
    producers.push_back(value);
    return WalkContinuation::skip();
  });
  return producers;
}

static RankedTensorType getAsTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor : RankedTensorType::get({}, type);
}

static bool isIdentifier(StringRef text) {
  return !text.empty() && !llvm::isDigit(text.front()) &&
         llvm::all_of(text,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

namespace {

struct CreateEntriesPass
    : subfloor::impl::CreateEntriesPassBase<CreateEntriesPass> {
  using CreateEntriesPassBase::CreateEntriesPassBase;

  void runOnOperation() override {
    if (!isIdentifier(symbolPrefix)) {
      emitError(getOperation().getLoc())
          << "the symbol prefix '" << symbolPrefix.getValue()
          << "' is not a C identifier";
      return signalPassFailure();
    }
    SymbolTable symbols(getOperation());
    // Names that are kept go first, so that @a.b never takes @a_b's symbol.
    SmallVector<func::FuncOp> functions, respelled;
    for (auto function : getOperation().getOps<func::FuncOp>())
      (isIdentifier("_" + function.getName().str()) ? functions : respelled)
          .push_back(function);
    functions.append(respelled);
    for (func::FuncOp function : functions) {
      if (!function.isPublic() || function.isExternal())
        continue;
      FailureOr<FunctionSignature> signature = getSignature(function, symbols);
      if (failed(signature))
        return signalPassFailure();
      symbols.insert(createEntry(function, *signature));
      function.setPrivate();
    }
  }

  SubfloorPlace getDefaultPlace() const {
    return useDevice ? SUBFLOOR_GPU : SUBFLOOR_CPU;
  }

  FailureOr<TensorSignature> describe(func::FuncOp function, Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    Type element = tensor ? tensor.getElementType() : type;
    std::optional<DType> dtype = inferDTypeAllowingIndex(element);
    if (!dtype || (tensor && tensor.getRank() > SUBFLOOR_MAX_RANK))
      return emitError(function.getLoc())
             << "a public function cannot take or return " << type
             << "; use scalars and tensors of rank 0 to " << SUBFLOOR_MAX_RANK
             << " with a dtype";
    return TensorSignature{static_cast<SubfloorDType>(*dtype),
                           element.isSignlessInteger(),
                           tensor ? getDefaultPlace() : SUBFLOOR_CPU,
                           getAsTensor(type).getShape().vec()};
  }

  /// Takes the dtype and the place of a result from its producers.
  LogicalResult refine(TensorSignature &result, ArrayRef<Value> producers) {
    std::optional<SubfloorPlace> common;
    for (Value producer : producers) {
      if (auto op = producer.getDefiningOp<ArrayOpInterface>();
          op && getInfo(op.getDtype()).kind == DTypeKind::Unsigned)
        result.dtype = static_cast<SubfloorDType>(op.getDtype());
      auto creation = producer.getDefiningOp<CreationOpInterface>();
      SubfloorPlace place =
          creation && creation.getPlace()
              ? static_cast<SubfloorPlace>(*creation.getPlace())
              : result.place;
      if (common.value_or(place) != place)
        return emitError(producer.getLoc())
               << "a result has one place here and another on a different "
                  "path; give it the same place on all";
      common = place;
    }
    result.place = common.value_or(result.place);
    return success();
  }

  FailureOr<FunctionSignature> getSignature(func::FuncOp function,
                                            SymbolTable &symbols) {
    FunctionSignature signature;
    for (Type type : function.getArgumentTypes()) {
      FailureOr<TensorSignature> argument = describe(function, type);
      if (failed(argument))
        return failure();
      signature.arguments.push_back(*argument);
    }
    for (auto [index, type] : llvm::enumerate(function.getResultTypes())) {
      FailureOr<TensorSignature> result = describe(function, type);
      if (failed(result) ||
          failed(refine(*result, findProducers(function, index, symbols))))
        return failure();
      signature.results.push_back(*result);
    }
    return signature;
  }

  func::FuncOp createEntry(func::FuncOp function,
                           const FunctionSignature &signature) {
    std::string symbol = symbolPrefix;
    for (char c : function.getName())
      symbol += llvm::isAlnum(c) ? c : '_';
    ImplicitLocOpBuilder builder(function.getLoc(), &getContext());
    auto entry =
        func::FuncOp::create(builder, symbol, builder.getFunctionType({}, {}));
    entry->setAttr(exec::kNameAttr, function.getSymNameAttr());
    entry->setAttr(exec::kSignatureAttr,
                   builder.getDenseI64ArrayAttr(
                       runtime::encodeSignature(signature, useDevice)));

    builder.setInsertionPointToStart(entry.addEntryBlock());
    SmallVector<Value> arguments;
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
      Value value = exec::ArgumentOp::create(builder, getAsTensor(type), index);
      if (value.getType() != type)
        value = tensor::ExtractOp::create(builder, value, ValueRange());
      arguments.push_back(value);
    }
    SmallVector<Value> results =
        func::CallOp::create(builder, function, arguments).getResults();
    for (Value &value : results)
      if (!isa<TensorType>(value.getType()))
        value = tensor::FromElementsOp::create(
            builder, getAsTensor(value.getType()), value);
    for (auto [index, value] : llvm::enumerate(results))
      exec::ResultOp::create(builder, index, value);
    func::ReturnOp::create(builder);
    return entry;
  }
};

} // namespace
