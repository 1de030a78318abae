//===- Kernels.cpp - Kernels and their launches ---------------------------===//

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "subfloor/Exec/ExecOps.h"
#include "subfloor/Runtime/ABI.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::exec;

static_assert(llvm::to_underlying(InputKind::Divisor) ==
              llvm::to_underlying(runtime::OperandKind::Divisor));

//===----------------------------------------------------------------------===//
// KernelOp
//===----------------------------------------------------------------------===//

unsigned KernelOp::getNumChecks() {
  return getCode() ? getCode()->getChecks().size()
                   : llvm::range_size(getRegion().getOps<RequireOp>());
}

LogicalResult KernelOp::verifyRegions() {
  FunctionType type = getFunctionType();
  if (type.getNumInputs() != getInputKinds().size())
    return emitOpError("needs a kind for each input");
  if (type.getNumInputs() + type.getNumResults() > runtime::kMaxOperands)
    return emitOpError() << "may have " << runtime::kMaxOperands
                         << " inputs and outputs at most";
  if (!llvm::all_of(
          llvm::concat<const Type>(type.getInputs(), type.getResults()),
          getElementBytes))
    return emitOpError("needs inputs and outputs that have a dtype");
  if (getRegion().empty() != getCode().has_value())
    return emitOpError("needs either a body or code");
  if (getCode()) {
    if (!llvm::all_of(getCode()->getChecks(), llvm::IsaPred<CheckAttr>))
      return emitOpError("needs a check attribute for each check");
    return success();
  }

  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || !llvm::equal(getBody()->getArgumentTypes(), type.getInputs()) ||
      !llvm::equal(yield.getOutputs().getTypes(), type.getResults()))
    return emitOpError("has a body that does not match its type");
  for (Operation &op : *getBody())
    if (op.getNumRegions() || !isMemoryEffectFree(&op) ||
        llvm::any_of(op.getResultTypes(), llvm::IsaPred<ShapedType>))
      return op.emitOpError("cannot stand in a kernel, whose ops work on "
                            "scalars and have no regions or side effects");
  return success();
}

LogicalResult KernelOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (CodeAttr code = getCodeAttr())
    for (SymbolRefAttr name :
         {code.getGeneral(), code.getUniform(), code.getNarrow(),
          code.getGathering(), code.getTransposing(), code.getColumnwise()})
      // Once it is compiled, a GPU module no longer shows its functions.
      if (name &&
          !symbols.lookupNearestSymbolFrom(*this, name.getRootReference()))
        return emitOpError() << "has code in " << name << ", which is missing";
  if (!getChecker())
    return success();
  auto checker =
      symbols.lookupNearestSymbolFrom<KernelOp>(*this, getCheckerAttr());
  ArrayRef<Type> inputs = getFunctionType().getInputs();
  auto isInput = [&](int32_t index, Type type) {
    return static_cast<size_t>(index) < inputs.size() && inputs[index] == type;
  };
  if (!checker || checker.getFunctionType().getNumResults() ||
      checker.getNumChecks() != getNumChecks() ||
      checker.getOnDevice() != getOnDevice() ||
      !llvm::equal(getCheckedInputs().value_or(ArrayRef<int32_t>()),
                   checker.getFunctionType().getInputs(), isInput))
    return emitOpError("needs a checker with the same checks, the inputs that "
                       "are listed, and no outputs");
  return success();
}

//===----------------------------------------------------------------------===//
// VersionsOp
//===----------------------------------------------------------------------===//

LogicalResult VersionsOp::verifySymbolUses(SymbolTableCollection &symbols) {
  SmallVector<Type> types;
  for (auto name : getNames().getAsRange<FlatSymbolRefAttr>()) {
    Operation *version = symbols.lookupNearestSymbolFrom(*this, name);
    if (auto kernel = dyn_cast_if_present<KernelOp>(version))
      types.push_back(kernel.getFunctionType());
    else if (auto body = dyn_cast_if_present<FunctionOpInterface>(version))
      types.push_back(body.getFunctionType());
    else
      return emitOpError() << "needs a kernel or a function called " << name;
  }
  if (!llvm::all_equal(types))
    return emitOpError("needs versions of one type");
  return success();
}

//===----------------------------------------------------------------------===//
// LaunchOp
//===----------------------------------------------------------------------===//

bool exec::isStrided(AffineMap map) {
  return llvm::all_of(map.getResults(), [](AffineExpr index) {
    return isa<AffineDimExpr>(index) || index == 0;
  });
}

void LaunchOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &input : getInputsMutable())
    if (isa<MemRefType>(input.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &input);
  for (OpOperand &output : getOutputsMutable())
    effects.emplace_back(MemoryEffects::Write::get(), &output);
  if (getResultIndices())
    effects.emplace_back(MemoryEffects::Write::get());
}

LogicalResult LaunchOp::verify() {
  if (getSizes().size() > SUBFLOOR_MAX_RANK)
    return emitOpError() << "may have " << SUBFLOOR_MAX_RANK
                         << " loops at most";
  if (getOutputs().empty() != getResultIndices().has_value())
    return emitOpError("needs either outputs or results");
  if (std::optional<ArrayRef<int32_t>> indices = getResultIndices()) {
    auto all = llvm::to_vector(llvm::seq<int32_t>(indices->size()));
    if (!std::is_permutation(indices->begin(), indices->end(), all.begin()))
      return emitOpError("must name each result once");
  }
  auto fits = [&](AffineMap map, Value operand) {
    auto buffer = dyn_cast<MemRefType>(operand.getType());
    return map.getNumDims() == getSizes().size() && isStrided(map) &&
           map.getNumResults() == (buffer ? buffer.getRank() : 0);
  };
  if (!llvm::equal(getMaps().getAsValueRange<AffineMapAttr>(),
                   getOperands().drop_front(getSizes().size()), fits))
    return emitOpError(
        "needs a map for each input and output, which takes each "
        "index from one loop or sets it to 0");
  return success();
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel =
      symbols.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr());
  if (!kernel)
    return emitOpError() << "needs a kernel called " << getKernelAttr();
  FunctionType type = kernel.getFunctionType();
  auto holds = [](Value operand, Type element) {
    return getElementTypeOrSelf(operand) == element;
  };
  auto isPassedAs = [](Value input, InputKind kind) {
    return isa<MemRefType>(input.getType()) == (kind != InputKind::Value);
  };
  if (!llvm::equal(getInputs(), type.getInputs(), holds) ||
      !llvm::equal(getInputs(), kernel.getInputKinds(), isPassedAs) ||
      !(getResultIndices()
            ? getResultIndices()->size() == type.getNumResults()
            : llvm::equal(getOutputs(), type.getResults(), holds)))
    return emitOpError() << "has operands that do not match "
                         << getKernelAttr();
  if (getChecks().size() != kernel.getNumChecks())
    return emitOpError("needs a location for each check of its kernel");
  return success();
}
