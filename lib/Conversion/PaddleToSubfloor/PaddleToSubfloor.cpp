//===- PaddleToSubfloor.cpp - Converting Paddle's ops ---------------------===//
//
// One walk, producers first, in place of a pattern driver. Saved types are only
// hints, so each pattern derives its result's type from its operands, and a
// fixed input shape reaches the end of the program in linear time. The walk is
// repeated only if a shape turns out to change in a loop.
//
//===----------------------------------------------------------------------===//

#include "subfloor/Conversion/PaddleToSubfloor.h"

#include "OpConverter.h"
#include "Shapes/ShapeFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Verifier.h"
#include "subfloor/Conversion/Passes.h"
#include "subfloor/Dialect/Paddle/PaddleDialect.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"

namespace subfloor {
#define GEN_PASS_DEF_CONVERTPADDLETOSUBFLOORPASS
#include "subfloor/Conversion/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;

namespace {
class Conversion {
public:
  Conversion(func::FuncOp function, Assumptions *assumptions)
      : function(function), patterns(getFillAndDividePatterns()),
        shapes(function, assumptions) {
    for (const auto &entry : getShapeArithmeticPatterns())
      patterns[entry.getKey()] = entry.getValue();
  }

  /// Fails, and leaves the function unusable, if an assumption was wrong.
  FailureOr<PaddleConversionSummary> run() &&;

private:
  FailureOr<Value> applyPattern(OpConverter &converter);
  void recordConstant(Value value, const OpConverter &converter);
  void countShapeQuery(const OpConverter &converter);
  void convert(Operation *op);
  void convert(Block &block);
  void eraseIfUnused(Operation *op);

  func::FuncOp function;
  PatternTable patterns;
  KnownConstants constants;
  ShapeFlow shapes;
  PaddleConversionSummary summary;
};
} // namespace

/// Whether `op` stands for an op of the program, not for a part of its IR.
static bool isProgramOp(Operation *op) {
  return isa_and_present<PaddleDialect>(op->getDialect()) &&
         !op->getName().stripDialect().starts_with("ir.");
}

static LogicalResult verifyBuilt(Value value, OpConverter &converter) {
  auto op = value.getDefiningOp<ArrayOpInterface>();
  if (!op)
    return success();
  ScopedDiagnosticHandler handler(op->getContext(), [&](Diagnostic &problem) {
    (void)converter.decline(problem.str());
  });
  return verify(op);
}

FailureOr<Value> Conversion::applyPattern(OpConverter &converter) {
  Operation *op = converter.op;
  OpPattern pattern = patterns.lookup(op->getName().stripDialect());
  if (!pattern)
    return converter.decline("no conversion");
  Value result = converter.getMainResult();
  if (!result || op->getNumRegions() ||
      llvm::any_of(op->getResults(), [&](Value other) {
        return other != result && !other.use_empty();
      }))
    return converter.decline("it has unexpected results or regions");
  FailureOr<Value> value = pattern(converter);
  if (failed(value) || failed(verifyBuilt(*value, converter)))
    return converter.decline("its operands or attributes are unexpected");
  return value;
}

void Conversion::recordConstant(Value value, const OpConverter &converter) {
  auto op = value.getDefiningOp<ArrayOpInterface>();
  if (!op || !isSmall(value.getType()) || !value.use_empty())
    return;
  SmallVector<Attribute> operands;
  for (Value operand : op->getOperands())
    operands.push_back(converter.findConstant(operand));
  SmallVector<OpFoldResult> folded;
  if (succeeded(op->fold(operands, folded)) && !folded.empty())
    if (auto attr = dyn_cast_if_present<Attribute>(
            folded[cast<OpResult>(value).getResultNumber()]))
      constants[value] = cast<DenseElementsAttr>(attr);
}

void Conversion::countShapeQuery(const OpConverter &converter) {
  StringRef name = converter.op->getName().stripDialect();
  if (name != "shape" && name != "shape64")
    return;
  Value input = converter.findInput({"Input", 0});
  auto type = input ? dyn_cast<TensorType>(input.getType()) : nullptr;
  if (type && type.hasStaticShape()) {
    ++summary.numFoldedQueries;
    return;
  }
  Loss loss =
      type ? shapes.getLoss(input) : Loss{name, "its operand is no tensor"};
  ++summary.openQueries[{loss.name.str(), loss.reason.str()}];
}

void Conversion::convert(Operation *op) {
  OpConverter converter(op, constants);
  shapes.enter(converter);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      convert(block);
  // A list goes away with its last user, so it is counted at the end.
  if (!isProgramOp(op) || op->getName().getStringRef() == kCombineOp)
    return shapes.carry(converter);

  countShapeQuery(converter);
  std::string name = op->getName().stripDialect().str();
  Operation *previous = op->getPrevNode();
  FailureOr<Value> value = applyPattern(converter);
  if (succeeded(value)) {
    recordConstant(*value, converter);
    shapes.replace(op, *value);
    converter.getMainResult().replaceAllUsesWith(*value);
    op->erase();
    ++summary.converted[name];
    return;
  }
  ++summary.carried[{name, converter.getReason().str()}];
  while (op->getPrevNode() != previous)
    op->getPrevNode()->erase();
  shapes.carry(converter);
  if (DenseElementsAttr constant = evaluateCarriedOp(converter))
    constants[converter.getMainResult()] = constant;
}

void Conversion::convert(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block))
    convert(&op);
}

/// Erases what the patterns have looked through. Our own ops stay, to be seen.
void Conversion::eraseIfUnused(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (name == kCombineOp) {
    std::string shortName = op->getName().stripDialect().str();
    if (op->use_empty())
      ++summary.converted[shortName];
    else
      ++summary.carried[{shortName, "an op that stays uses it"}];
  }
  if (name == kCombineOp || name == kAbsentOp
          ? op->use_empty()
          : !isa<ArrayOpInterface>(op) && isOpTriviallyDead(op))
    op->erase();
}

FailureOr<PaddleConversionSummary> Conversion::run() && {
  convert(function.front());
  if (!shapes.assumptionsHeld())
    return failure();
  function.walk([&](Block *block) { shareDivisions(*block, constants); });
  function.getBody().walk<WalkOrder::PostOrder, ReverseIterator>(
      [&](Operation *op) { eraseIfUnused(op); });
  function.setType(
      FunctionType::get(function.getContext(), function.getArgumentTypes(),
                        function.front().getTerminator()->getOperandTypes()));
  return std::move(summary);
}

/// Whether `function` has anything to make assumptions about.
static bool hasVariablesOrBlocks(func::FuncOp function) {
  return llvm::any_of(function.getOps(), [](Operation &op) {
    return op.getNumRegions() || op.getName().getStringRef() == kVariableOp;
  });
}

PaddleConversionSummary
subfloor::convertPaddleToSubfloor(func::FuncOp function) {
  // Printing an op for a diagnostic takes time linear in its function's size.
  MLIRContext *context = function.getContext();
  llvm::scope_exit restore([&, prints = context->shouldPrintOpOnDiagnostic()] {
    context->printOpOnDiagnostic(prints);
  });
  context->printOpOnDiagnostic(false);
  context->loadDialect<SubfloorDialect>();

  // Real programs settle in two or three attempts. The limit keeps the time
  // linear for the others.
  constexpr int kMaxAttempts = 8;
  Assumptions assumptions;
  for (int i = 0; i < kMaxAttempts && hasVariablesOrBlocks(function); ++i) {
    OwningOpRef<func::FuncOp> copy = function.clone();
    FailureOr<PaddleConversionSummary> summary =
        Conversion(*copy, &assumptions).run();
    if (succeeded(summary)) {
      function.getBody().takeBody(copy->getBody());
      function->setAttrs(copy.get()->getAttrDictionary());
      return *summary;
    }
  }
  return *Conversion(function, /*assumptions=*/nullptr).run();
}

std::string PaddleConversionSummary::toString() const {
  auto getTotal = [](const auto &counts) {
    return llvm::sum_of(llvm::make_second_range(counts), 0u);
  };
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "converted: " << getTotal(converted) << '\n';
  for (const auto &[name, count] : converted)
    os << llvm::formatv("{0,7} {1}\n", count, name);
  auto printReasons = [&](const auto &counts) {
    for (const auto &[key, count] : counts)
      os << llvm::formatv("{0,7} {1}: {2}\n", count, key.first, key.second);
  };
  os << "carried through: " << getTotal(carried) << '\n';
  printReasons(carried);
  os << "shape queries folded: " << numFoldedQueries << '\n';
  os << "shape queries open, by where the shape was lost: "
     << getTotal(openQueries) << '\n';
  printReasons(openQueries);
  return text;
}

static bool isPaddleOp(Operation &op) {
  return isa_and_present<PaddleDialect>(op.getDialect());
}

/// The conversion changes types, which only Paddle's own ops are sure to bear.
static LogicalResult checkIsImported(func::FuncOp function, ModuleOp module) {
  if (!function.getBody().hasOneBlock() ||
      !SymbolTable::symbolKnownUseEmpty(function, module))
    return function.emitError("a function of Paddle ops must have one block, "
                              "and may not be called");
  WalkResult result = function.getBody().walk([](Operation *op) -> WalkResult {
    if (isPaddleOp(*op) || isa<func::ReturnOp>(op))
      return WalkResult::advance();
    return op->emitOpError("stands among Paddle ops; import the program with "
                           "--no-convert");
  });
  return failure(result.wasInterrupted());
}

namespace {

struct ConvertPaddleToSubfloorPass
    : subfloor::impl::ConvertPaddleToSubfloorPassBase<
          ConvertPaddleToSubfloorPass> {
  using ConvertPaddleToSubfloorPassBase::ConvertPaddleToSubfloorPassBase;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (llvm::none_of(function.getOps(), isPaddleOp))
        continue;
      if (failed(checkIsImported(function, getOperation())))
        return signalPassFailure();
      PaddleConversionSummary counts = convertPaddleToSubfloor(function);
      if (summary)
        emitRemark(function.getLoc(), StringRef(counts.toString()).rtrim());
    }
  }
};

} // namespace
