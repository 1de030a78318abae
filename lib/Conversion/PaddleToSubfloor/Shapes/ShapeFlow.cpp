//===- ShapeFlow.cpp - Shapes through the ops that stay -------------------===//
//
// Paddle finds every shape anew at run time, so nothing keeps the saved ones
// right. They hold for the first iteration of a loop only, and some are the
// result of arithmetic on the -1 that stands for a dynamic extent. So a rule
// overrides the saved shape, and without one it is believed only in safe cases.
//
//===----------------------------------------------------------------------===//

#include "ShapeFlow.h"

#include "OpShapes.h"
#include "subfloor/Dialect/Paddle/PaddleDialect.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;

constexpr StringLiteral kVaries = "it differs between iterations or branches";

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// `type` with each of its tensors changed by `change`.
static Type mapTensors(Type type, function_ref<Type(TensorType)> change) {
  if (auto tensor = dyn_cast<TensorType>(type))
    return change(tensor);
  auto list = dyn_cast<TupleType>(type);
  if (!list)
    return type;
  SmallVector<Type> items(list.getTypes());
  for (Type &item : items)
    if (auto tensor = dyn_cast<TensorType>(item))
      item = change(tensor);
  return TupleType::get(type.getContext(), items);
}

static Type eraseRank(TensorType type) {
  return UnrankedTensorType::get(type.getElementType());
}

static void forgetExtents(Value value) {
  value.setType(mapTensors(value.getType(), eraseExtents));
}

/// Keeps the dtype of `value`, and gives it the shape of `source`.
static void copyShape(Value value, Type source) {
  auto tensor = dyn_cast<TensorType>(value.getType());
  auto ranked = dyn_cast<RankedTensorType>(source);
  if (tensor && ranked)
    value.setType(tensor.clone(ranked.getShape()));
  else
    value.setType(mapTensors(value.getType(), eraseRank));
}

/// A type whose shape covers both. `a` may be null.
static Type joinShapes(Type a, Type b) {
  if (!a || a == b)
    return b;
  auto first = dyn_cast<RankedTensorType>(a);
  auto second = dyn_cast<RankedTensorType>(b);
  if (!first || !second || first.getRank() != second.getRank())
    return NoneType::get(a.getContext());
  Shape shape(first.getShape());
  for (auto [extent, other] : llvm::zip_equal(shape, second.getShape()))
    if (extent != other)
      extent = ShapedType::kDynamic;
  return first.clone(shape);
}

static bool hasStaticShape(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor && tensor.hasStaticShape();
}

namespace {
/// How much can be believed of a saved shape, from least to most.
enum class Trust { Nothing, Rank, AllButBatch, All };
} // namespace

/// Judges by an operand that Paddle took to be `saved`, and that is `actual`.
static Trust getTrust(Type saved, Type actual) {
  if (isa<NoneType>(saved))
    return Trust::All;
  auto then = dyn_cast<RankedTensorType>(saved);
  auto now = dyn_cast<RankedTensorType>(actual);
  if (!then && !isa<UnrankedTensorType>(actual))
    return Trust::Rank;
  if (!then || !now || now.getRank() != then.getRank())
    return Trust::Nothing;
  if (then.hasStaticShape() && then.getShape() == now.getShape())
    return Trust::All;
  bool onlyBatchIsOpen =
      then.getRank() > 1 && then.isDynamicDim(0) &&
      then.getNumDynamicDims() == 1 &&
      then.getShape().drop_front() == now.getShape().drop_front();
  return onlyBatchIsOpen ? Trust::AllButBatch : Trust::Rank;
}

static Type keepTrusted(TensorType saved, Trust trust) {
  if (trust == Trust::Nothing || !saved.hasRank())
    return eraseRank(saved);
  Shape shape(saved.getShape());
  for (auto [axis, extent] : llvm::enumerate(shape))
    // Dividing the -1 of a batch gives 0.
    if (trust == Trust::Rank ||
        (trust == Trust::AllButBatch && (axis == 0 || extent == 0)))
      extent = ShapedType::kDynamic;
  return saved.clone(shape);
}

//===----------------------------------------------------------------------===//
// Ops with and without a rule
//===----------------------------------------------------------------------===//

ShapeFlow::ShapeFlow(func::FuncOp function, Assumptions *assumptions)
    : assumptions(assumptions) {
  DenseMap<Value, Type> savedInputTypes;
  for (auto [index, input] : llvm::enumerate(function.getArguments())) {
    if (auto saved = dyn_cast_if_present<TypeAttr>(function.removeArgAttr(
            index, StringAttr::get(function.getContext(), kSavedTypeAttr))))
      savedInputTypes[input] = saved.getValue();
    auto name = function.getArgAttrOfType<StringAttr>(index, kNameAttr);
    if (!hasStaticShape(input.getType()))
      losses[input] = {name ? name.getValue() : "argument",
                       "the shape of this input is not fixed"};
  }
  function.getBody().walk([&](Operation *op) {
    auto &types = savedOperandTypes[op];
    for (Value operand : op->getOperands())
      types.push_back(savedInputTypes.lookup_or(operand, operand.getType()));
  });
}

/// Passes on the loss of an operand, or else makes `own` the loss of `result`
/// if its shape is not static.
void ShapeFlow::blame(Value result, ValueRange operands, Loss own) {
  bool isStatic = hasStaticShape(result.getType());
  if (isa<OpaqueType>(result.getType()) ||
      (isStatic && !isSmall(result.getType())))
    return;
  Loss loss;
  // A lost shape is a better reason than a number that was computed from one.
  for (bool wantsShape : {true, false})
    for (Value operand : operands)
      if (loss.name.empty() && hasStaticShape(operand.getType()) != wantsShape)
        loss = losses.lookup(operand);
  if (loss.name.empty() && !isStatic)
    loss = own;
  if (!loss.name.empty())
    losses.try_emplace(result, loss);
}

void ShapeFlow::replace(Operation *op, Value value) {
  if (value.use_empty())
    blame(value, op->getOperands(),
          {op->getName().stripDialect(), kRunTimeValue});
}

void ShapeFlow::carryByRule(const OpConverter &converter) {
  Operation *op = converter.op;
  OpShapes shapes(converter);
  StringRef failure = shapes.getFailure();
  Trust trust = (failure.empty() || failure == kNoRule) && !op->getNumRegions()
                    ? Trust::All
                    : Trust::Rank;
  // Paddle guesses a rank that depends on unknown extents or axes.
  if (failure == kUnknownRank || failure == kRunTimeValue)
    trust = Trust::Nothing;
  for (auto [saved, actual] :
       llvm::zip_equal(savedOperandTypes[op], op->getOperandTypes()))
    trust = std::min(trust, getTrust(saved, actual));

  for (OpResult result : op->getResults()) {
    Loss own{op->getName().stripDialect(),
             failure.empty() ? StringRef(kNoRule) : failure};
    if (Type inferred = shapes.getType(result)) {
      result.setType(inferred);
      own.reason = kRunTimeValue;
    } else if (result.use_empty()) {
      continue;
    } else {
      result.setType(mapTensors(result.getType(), [&](TensorType saved) {
        // A ProgramDesc writes rank 0 for an unknown rank too.
        bool mayBeUnranked =
            !shapes.isPir() && saved.hasRank() && saved.getRank() == 0;
        return keepTrusted(saved, mayBeUnranked ? Trust::Nothing : trust);
      }));
    }
    // Knowing the operands' shapes would not help an op that depends on data.
    blame(result, failure == kDependsOnData ? ValueRange() : op->getOperands(),
          own);
  }
}

//===----------------------------------------------------------------------===//
// Variables, loops and branches
//===----------------------------------------------------------------------===//

void ShapeFlow::declare(Value carrier) {
  if (!assumptions)
    return;
  size_t index = carriers.size();
  if (index == assumptions->size())
    assumptions->emplace_back();
  carriers[carrier].assumption = &(*assumptions)[index];
}

void ShapeFlow::write(Value carrier, Value value) {
  Assumption *assumption = carriers.lookup(carrier).assumption;
  if (!assumption)
    return;
  Type joined = joinShapes(assumption->type, value.getType());
  held &= !carriers[carrier].isRead || joined == assumption->type;
  assumption->type = joined;
  if (assumption->loss.name.empty() && !hasStaticShape(value.getType()))
    assumption->loss = losses.lookup(value);
}

void ShapeFlow::read(Value carrier, Value result) {
  Assumption *assumption = carriers.lookup(carrier).assumption;
  if (assumption && assumption->type) {
    copyShape(result, assumption->type);
    carriers[carrier].isRead = true;
  } else {
    forgetExtents(result);
  }
  if (isa<OpaqueType>(result.getType()) || hasStaticShape(result.getType()))
    return;
  if (assumption && !assumption->loss.name.empty())
    losses[result] = assumption->loss;
  else
    losses[result] = {isa<BlockArgument>(carrier) ? "while" : "variable",
                      kVaries};
}

/// The results of such an op of a ProgramDesc only name the variables that its
/// block writes.
static bool namesVariables(Operation *op) {
  return op && op->hasAttr(kOutputsAttr) &&
         llvm::is_contained({"conditional_block", "while"},
                            op->getName().stripDialect());
}

void ShapeFlow::writeVariable(Operation *op) {
  Value variable = op->getOperand(0), value = op->getOperand(1);
  if (namesVariables(value.getDefiningOp()))
    return read(variable, value);
  write(variable, value);
  if (auto found = carriers.find(variable); found != carriers.end())
    found->second.lastWrite = op;
}

void ShapeFlow::readVariable(Operation *op) {
  // Exporters give a loop's temporaries a placeholder of another shape first.
  // After a write in the same block, only that write counts.
  Operation *lastWrite = carriers.lookup(op->getOperand(0)).lastWrite;
  if (lastWrite && lastWrite->getBlock() == op->getBlock())
    join(op->getResult(0), lastWrite->getOperand(1));
  else
    read(op->getOperand(0), op->getResult(0));
}

/// `result` is one of `values`.
void ShapeFlow::join(Value result, ValueRange values) {
  Type joined;
  for (Type type : values.getTypes())
    joined = joinShapes(joined, type);
  copyShape(result, joined);
  blame(result, values,
        {result.getDefiningOp()->getName().stripDialect(), kVaries});
}

/// The operands of the `cf.yield` that ends `region`.
static ValueRange getYielded(Region &region) {
  if (!region.hasOneBlock() || region.front().empty() ||
      region.front().back().getName().getStringRef() != "paddle.cf.yield")
    return {};
  return region.front().back().getOperands();
}

/// The values that a PIR loop carries. Its operands and those of its `cf.yield`
/// are a condition and then one for each of these.
static ValueRange getLoopValues(Operation *op) {
  size_t count = op->getNumResults();
  if (op->getName().stripDialect() != "while" || op->getNumRegions() != 1 ||
      op->getNumOperands() != count + 1 ||
      getYielded(op->getRegion(0)).size() != count + 1 ||
      op->getRegion(0).getNumArguments() != count)
    return {};
  return op->getRegion(0).getArguments();
}

void ShapeFlow::enter(const OpConverter &converter) {
  Operation *op = converter.op;
  for (auto [index, value] : llvm::enumerate(getLoopValues(op))) {
    declare(value);
    write(value, op->getOperand(index + 1));
  }
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Value argument : block.getArguments())
        read(argument, argument);
}

/// Of two `alternatives`, the one for a constant `condition`, or else both.
static Values choose(const OpConverter &converter, Value condition,
                     Values alternatives) {
  DenseElementsAttr constant =
      condition ? converter.findConstant(condition) : nullptr;
  if (alternatives.size() != 2 || !constant || constant.size() != 1)
    return alternatives;
  return {alternatives[asReal(constant.getSplatValue<Attribute>()) != 0]};
}

bool ShapeFlow::carryControlFlow(const OpConverter &converter) {
  Operation *op = converter.op;
  StringRef name = op->getName().stripDialect();
  if (ValueRange values = getLoopValues(op); !values.empty()) {
    for (auto [index, value] : llvm::enumerate(values)) {
      write(value, getYielded(op->getRegion(0))[index + 1]);
      read(value, op->getResult(index));
    }
    return true;
  }
  if (name == "if" && op->getNumRegions() == 2) {
    ValueRange ifTrue = getYielded(op->getRegion(0));
    ValueRange ifFalse = getYielded(op->getRegion(1));
    if (!llvm::all_equal<size_t>(
            {ifTrue.size(), ifFalse.size(), op->getNumResults()}))
      return false;
    for (auto [index, result] : llvm::enumerate(op->getResults()))
      join(result, choose(converter, converter.findInput({"Cond", 0}),
                          {ifFalse[index], ifTrue[index]}));
    return true;
  }
  if (name == "select_input" && op->getNumResults() == 1) {
    Values alternatives = converter.findInputs({"X"});
    if (alternatives.empty())
      return false;
    join(op->getResult(0),
         choose(converter, converter.findInput({"Mask"}), alternatives));
    return true;
  }
  return false;
}

/// The ops that hold values in variables and lists.
bool ShapeFlow::carryPlumbing(const OpConverter &converter) {
  Operation *op = converter.op;
  StringRef name = op->getName().getStringRef();
  auto is = [&](StringRef expected, size_t operands, size_t results) {
    return name == expected && op->getNumOperands() == operands &&
           op->getNumResults() == results;
  };
  if (is(kVariableOp, 0, 1)) {
    if (op->hasAttr(kOnlyWritesResizeAttr))
      declare(op->getResult(0));
  } else if (is(kWriteOp, 2, 0)) {
    writeVariable(op);
  } else if (is(kReadOp, 1, 1)) {
    readVariable(op);
  } else if (is(kCombineOp, op->getNumOperands(), 1)) {
    op->getResult(0).setType(
        TupleType::get(op->getContext(), op->getOperandTypes()));
    blame(op->getResult(0), op->getOperands(), {});
  } else if (is("paddle.builtin.split", 1, op->getNumResults()) ||
             is("paddle.builtin.slice", 1, 1)) {
    auto list = dyn_cast<TupleType>(op->getOperand(0).getType());
    uint64_t first = converter.getInt("index", 0);
    if (!list || first > list.size() ||
        first + op->getNumResults() > list.size())
      return false;
    for (auto [index, result] : llvm::enumerate(op->getResults())) {
      copyShape(result, list.getType(first + index));
      if (!hasStaticShape(result.getType()))
        blame(result, op->getOperands(), {"builtin.split", kUnexpected});
    }
  } else {
    return false;
  }
  return true;
}

void ShapeFlow::carry(const OpConverter &converter) {
  if (!carryPlumbing(converter) && !carryControlFlow(converter))
    carryByRule(converter);
}
