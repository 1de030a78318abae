//===- BuildFunction.cpp - From variables to a function in SSA form -------===//

#include "Graph.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "subfloor/Dialect/Paddle/PaddleDialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;
using llvm::createStringError;

template <typename AttrT>
static AttrT findAttr(const GraphOp &op, StringRef name) {
  for (NamedAttribute attr : op.attrs)
    if (attr.getName() == name)
      return dyn_cast<AttrT>(attr.getValue());
  return {};
}

/// The position of a feed or fetch; those without one keep their order.
static int64_t getColumn(const GraphOp &op) {
  auto column = findAttr<IntegerAttr>(op, "col");
  return column ? column.getValue().getSExtValue() : 0;
}

static bool isFetch(const GraphOp &op) {
  return op.name == "fetch" && op.inputs.size() == 1 &&
         op.inputs[0] != kAbsent && op.blocks.empty();
}

/// Turns the feeds, and after them the parameters, into the body's arguments.
/// Returns the number of feeds.
static size_t extractArguments(Graph &graph) {
  std::multimap<int64_t, VariableId> feeds, parameters;
  llvm::erase_if(graph.body.ops, [&](const GraphOp &op) {
    bool isFeed = op.name == "feed" || op.name == "data";
    if (op.outputs.size() != 1 || (!isFeed && op.name != "builtin.parameter"))
      return false;
    if (auto name = findAttr<StringAttr>(op, "name"))
      graph.variables[op.outputs[0]].name = name.str();
    (isFeed ? feeds : parameters).emplace(getColumn(op), op.outputs[0]);
    return true;
  });
  llvm::append_range(graph.body.arguments, llvm::make_second_range(feeds));
  size_t numFeeds = graph.body.arguments.size();
  llvm::append_range(graph.body.arguments, llvm::make_second_range(parameters));
  return numFeeds;
}

static llvm::Error fixShape(Variable &input, ArrayRef<int64_t> dims) {
  auto type = dyn_cast<RankedTensorType>(input.type);
  auto fits = [](int64_t extent, int64_t fixed) {
    return fixed == -1 ||
           (fixed >= 0 && (extent == fixed || ShapedType::isDynamic(extent)));
  };
  if (!type || !llvm::all_of_zip(type.getShape(), dims, fits)) {
    std::string message;
    llvm::raw_string_ostream os(message);
    os << "input '" << input.name << "' is a " << input.type
       << ", so its shape cannot be [";
    llvm::interleaveComma(dims, os);
    return createStringError(Twine(message) + "]");
  }
  SmallVector<int64_t> shape(type.getShape());
  for (auto [extent, fixed] : llvm::zip_equal(shape, dims))
    if (fixed >= 0)
      extent = fixed;
  input.fixedType = type.clone(shape);
  return llvm::Error::success();
}

static llvm::Error fixInputShapes(Graph &graph, size_t numFeeds,
                                  const PaddleImportOptions &options) {
  ArrayRef arguments(graph.body.arguments);
  auto getName = [&](VariableId id) { return graph.variables[id].name; };
  for (const auto &entry : options.inputShapes) {
    const auto *input = llvm::find_if(
        arguments, [&](VariableId id) { return getName(id) == entry.first; });
    if (input == arguments.end())
      return createStringError(
          "there is no input '" + entry.first + "'; the inputs are: " +
          llvm::join(
              llvm::map_to_vector(arguments.take_front(numFeeds), getName),
              ", "));
    if (llvm::Error error = fixShape(graph.variables[*input], entry.second))
      return error;
  }
  return llvm::Error::success();
}

namespace {
class FunctionBuilder {
public:
  FunctionBuilder(Graph &graph, StringRef fileName, MLIRContext *context)
      : graph(graph), fileName(fileName), builder(context),
        values(graph.variables.size()) {}

  llvm::Error build(ModuleOp module);

private:
  struct Fetch {
    Value value;
    std::string name;
  };

  Operation *create(StringRef name, Location loc, ValueRange operands,
                    TypeRange types);
  Location getLoc(const Twine &name);
  DictionaryAttr getNameAttrs(StringRef name);
  Value read(VariableId id, Location loc);
  void write(VariableId id, Value value, Location loc);
  Type takeWrittenType(VariableId id);
  llvm::Error buildOp(GraphOp &op);
  llvm::Error buildBlock(GraphBlock &source, Block &block);

  Graph &graph;
  StringRef fileName;
  OpBuilder builder;
  /// The latest value of each variable, or its `paddle.ir.variable`.
  std::vector<Value> values;
  /// By column.
  std::multimap<int64_t, Fetch> fetches;
};
} // namespace

Operation *FunctionBuilder::create(StringRef name, Location loc,
                                   ValueRange operands, TypeRange types) {
  return builder.create(loc, builder.getStringAttr(name), operands, types);
}

/// MLIR's diagnostics drop a `NameLoc` that has a file, and print one that has
/// none as `<unknown>`. So `name` goes with the file's, as an archive member's
/// does. Line 0 keeps them from quoting the file, which has no lines to show.
Location FunctionBuilder::getLoc(const Twine &name) {
  return FileLineColLoc::get(builder.getStringAttr(fileName + "(" + name + ")"),
                             /*line=*/0, /*column=*/0);
}

DictionaryAttr FunctionBuilder::getNameAttrs(StringRef name) {
  return builder.getDictionaryAttr(
      NamedAttribute(kNameAttr, builder.getStringAttr(name)));
}

Value FunctionBuilder::read(VariableId id, Location loc) {
  if (id == kAbsent)
    return create(kAbsentOp, loc, {}, builder.getNoneType())->getResult(0);
  const Variable &variable = graph.variables[id];
  if (!variable.isMutable)
    return values[id];
  return create(kReadOp, loc, values[id], variable.mutableType)->getResult(0);
}

void FunctionBuilder::write(VariableId id, Value value, Location loc) {
  if (graph.variables[id].isMutable)
    create(kWriteOp, loc, {values[id], value}, {});
  else
    values[id] = value;
}

/// A ProgramDesc records the shape of a variable's last write only.
Type FunctionBuilder::takeWrittenType(VariableId id) {
  Variable &variable = graph.variables[id];
  auto tensor = dyn_cast<TensorType>(variable.type);
  bool isLast = --variable.numWrites == 0;
  if (variable.isMutable && !isLast)
    return variable.mutableType;
  if (tensor && !isLast)
    return UnrankedTensorType::get(tensor.getElementType());
  return variable.type;
}

llvm::Error FunctionBuilder::buildOp(GraphOp &op) {
  if (op.name.empty() || StringRef(op.name).starts_with("ir.") ||
      !llvm::all_of(op.name, llvm::isPrint))
    return createStringError("corrupt program: an op has no valid name");
  Location loc =
      getLoc(op.outputs.empty()
                 ? op.name
                 : op.name + " -> " + graph.variables[op.outputs[0]].name);
  OperationState state(loc, "paddle." + op.name);
  state.addAttributes(op.attrs);
  if (std::optional<NamedAttribute> twice = state.attributes.findDuplicate())
    return createStringError("corrupt program: " + op.name +
                             " has two attributes called " +
                             twice->getName().str());
  for (VariableId id : op.inputs)
    state.addOperands(read(id, loc));
  for (GraphBlock &block : op.blocks)
    if (llvm::Error error =
            buildBlock(block, state.addRegion()->emplaceBlock()))
      return error;
  for (VariableId id : op.outputs)
    state.addTypes(takeWrittenType(id));
  Operation *built = builder.create(state);
  for (auto [id, result] : llvm::zip_equal(op.outputs, built->getResults()))
    write(id, result, loc);
  return llvm::Error::success();
}

llvm::Error FunctionBuilder::buildBlock(GraphBlock &source, Block &block) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(&block);
  for (VariableId id : source.arguments) {
    Variable &variable = graph.variables[id];
    Location loc = getLoc(variable.name);
    --variable.numWrites;
    Type type = variable.fixedType ? variable.fixedType : variable.type;
    write(id, block.addArgument(type, loc), loc);
  }
  for (GraphOp &op : source.ops) {
    if (&source == &graph.body && isFetch(op)) {
      auto name = findAttr<StringAttr>(op, "name");
      std::string text = name ? name.str() : graph.variables[op.inputs[0]].name;
      fetches.emplace(
          getColumn(op),
          Fetch{read(op.inputs[0], getLoc("fetch -> " + text)), text});
    } else if (llvm::Error error = buildOp(op)) {
      return error;
    }
  }
  return llvm::Error::success();
}

llvm::Error FunctionBuilder::build(ModuleOp module) {
  builder.setInsertionPointToEnd(module.getBody());
  auto function = func::FuncOp::create(builder, module.getLoc(), "main",
                                       builder.getFunctionType({}, {}));
  Block *body = builder.createBlock(&function.getBody());
  for (auto [variable, value] : llvm::zip_equal(graph.variables, values)) {
    if (!variable.isMutable)
      continue;
    Operation *op = create(kVariableOp, getLoc(variable.name), {},
                           getOpaqueType(builder.getContext(), "variable"));
    if (!variable.isResizedInPlace)
      op->setAttr(kOnlyWritesResizeAttr, builder.getUnitAttr());
    value = op->getResult(0);
  }
  if (llvm::Error error = buildBlock(graph.body, *body))
    return error;

  auto results = llvm::make_second_range(fetches);
  auto end = func::ReturnOp::create(
      builder, module.getLoc(),
      llvm::map_to_vector(results, [](Fetch &fetch) { return fetch.value; }));
  function.setType(
      builder.getFunctionType(body->getArgumentTypes(), end.getOperandTypes()));
  function.setAllArgAttrs(
      llvm::map_to_vector(graph.body.arguments, [&](VariableId id) {
        return getNameAttrs(graph.variables[id].name);
      }));
  for (auto [index, id] : llvm::enumerate(graph.body.arguments))
    if (graph.variables[id].fixedType)
      function.setArgAttr(index, kSavedTypeAttr,
                          TypeAttr::get(graph.variables[id].type));
  function.setAllResultAttrs(llvm::map_to_vector(
      results, [&](Fetch &fetch) { return getNameAttrs(fetch.name); }));
  return llvm::Error::success();
}

llvm::Expected<OwningOpRef<ModuleOp>>
paddle::buildFunction(Graph graph, StringRef fileName,
                      const PaddleImportOptions &options,
                      MLIRContext *context) {
  size_t numFeeds = extractArguments(graph);
  for (GraphOp &op : graph.body.ops)
    if (isFetch(op))
      op.outputs.clear();
  analyzeVariables(graph);
  if (llvm::Error error = fixInputShapes(graph, numFeeds, options))
    return error;
  OwningOpRef<ModuleOp> module = ModuleOp::create(
      FileLineColLoc::get(context, fileName, /*line=*/0, /*column=*/0));
  if (llvm::Error error =
          FunctionBuilder(graph, fileName, context).build(*module))
    return error;
  return module;
}
