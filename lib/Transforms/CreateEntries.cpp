//===- CreateEntries.cpp - Entries for the public functions ---------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "subfloor/Dialect/ResultDTypes.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

namespace subfloor {
#define GEN_PASS_DEF_CREATEENTRIESPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static RankedTensorType getAsTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor : RankedTensorType::get({}, type);
}

/// Whether the attributes of an argument or a result say that it is unsigned.
/// IREE's importers make types signless, and note the original type in this
/// way.
static bool isMarkedUnsigned(DictionaryAttr attributes) {
  auto original =
      attributes ? attributes.getAs<TypeAttr>("iree.abi.encoding") : TypeAttr();
  return original &&
         getElementTypeOrSelf(original.getValue()).isUnsignedInteger();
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
    SymbolTableCollection symbols;
    // Names that are kept go first, so that @a.b never takes @a_b's symbol.
    SmallVector<func::FuncOp> functions, respelled;
    for (auto function : getOperation().getOps<func::FuncOp>())
      (isIdentifier("_" + function.getName().str()) ? functions : respelled)
          .push_back(function);
    functions.append(respelled);
    for (func::FuncOp function : functions) {
      if (!function.isPublic() || function.isExternal())
        continue;
      if (failed(createEntry(function, symbols)))
        return signalPassFailure();
      function.setPrivate();
    }
  }

  /// `producers` are those of a result, and empty for an argument.
  FailureOr<Attribute> describe(func::FuncOp function, Type type,
                                DictionaryAttr attributes,
                                const Producers &producers) {
    RankedTensorType tensor = getAsTensor(type);
    std::optional<DType> dtype =
        inferDTypeAllowingIndex(tensor.getElementType());
    if (!dtype || tensor.getRank() > SUBFLOOR_MAX_RANK)
      return emitError(function.getLoc())
             << "a public function cannot take or return " << type
             << "; use scalars and tensors of rank 0 to " << SUBFLOOR_MAX_RANK
             << " with a dtype";
    if (producers.isUnsigned ||
        (isMarkedUnsigned(attributes) && getInfo(*dtype).isInteger()))
      dtype = getUnsignedDType(*dtype);

    Place usual = useDevice && tensor == type ? Place::GPU : Place::CPU;
    std::optional<Place> common;
    for (Value producer : producers.values) {
      auto creation = producer.getDefiningOp<CreationOpInterface>();
      Place place = creation ? creation.getPlace().value_or(usual) : usual;
      if (common.value_or(place) != place)
        return emitError(producer.getLoc())
               << "a result has one place here and another on a different "
                  "path; give it the same place on all";
      common = place;
    }
    return exec::PortAttr::get(&getContext(), tensor, *dtype,
                               common.value_or(usual));
  }

  LogicalResult createEntry(func::FuncOp function,
                            SymbolTableCollection &symbols) {
    SmallVector<Attribute> arguments, results;
    auto add = [&](SmallVector<Attribute> &ports, Type type,
                   DictionaryAttr attributes, const Producers &producers) {
      FailureOr<Attribute> port =
          describe(function, type, attributes, producers);
      if (succeeded(port))
        ports.push_back(*port);
      return succeeded(port);
    };
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
      if (!add(arguments, type, function.getArgAttrDict(index), {}))
        return failure();
    for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
      if (!add(results, type, function.getResultAttrDict(index),
               findProducers(function, index, symbols)))
        return failure();

    std::string symbol = symbolPrefix;
    for (char c : function.getName())
      symbol += llvm::isAlnum(c) ? c : '_';
    SymbolTable &table = symbols.getSymbolTable(getOperation());
    ImplicitLocOpBuilder builder(function.getLoc(), &getContext());
    StringAttr body = table.insert(createBody(function, symbol + ".body"));
    table.insert(exec::EntryOp::create(
        builder, symbol, function.getName(), body, useDevice,
        builder.getArrayAttr(arguments), builder.getArrayAttr(results)));
    return success();
  }

  /// A function that passes the entry's arguments to `function`, and sets its
  /// results.
  func::FuncOp createBody(func::FuncOp function, StringRef name) {
    ImplicitLocOpBuilder builder(function.getLoc(), &getContext());
    auto body =
        func::FuncOp::create(builder, name, builder.getFunctionType({}, {}));
    body.setPrivate();
    builder.setInsertionPointToStart(body.addEntryBlock());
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
    return body;
  }
};

} // namespace
