//===- KernelBody.cpp - What the CPU and GPU kernels share ----------------===//

#include "KernelBody.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace subfloor;
using runtime::OperandKind;

Division subfloor::describeDivision(exec::FloorDivOp op) {
  auto check = op.getRhs().getDefiningOp<exec::RequireOp>();
  return {!op.getIsUnsigned(), check && getStatusOfError(check.getMessage()) ==
                                            SUBFLOOR_DIVISION_BY_ZERO};
}

std::pair<unsigned, unsigned> KernelSource::getElementSizes() const {
  SmallVector<unsigned> sizes;
  for (auto [type, kind] : llvm::zip_equal(types, kinds))
    if (kind >= OperandKind::Array)
      sizes.push_back(getElementBytes(type));
  return {*llvm::min_element(sizes), *llvm::max_element(sizes)};
}

void subfloor::generateKernels(
    ModuleOp module, bool byRank,
    function_ref<GeneratedKernel(KernelSource &, unsigned, const std::string &)>
        generate) {
  SmallVector<exec::LaunchOp> launches;
  module.walk([&](exec::LaunchOp launch) { launches.push_back(launch); });
  SymbolTable symbols(module);
  SetVector<Operation *> sources;
  DenseMap<std::tuple<Attribute, Attribute, unsigned>, GeneratedKernel> done;
  for (exec::LaunchOp launch : launches) {
    unsigned rank = byRank ? launch.getSizes().size() : 0;
    auto [entry, isNew] =
        done.try_emplace({launch.getKernel(), launch.getKindsAttr(), rank});
    if (isNew) {
      KernelSource source;
      source.function =
          symbols.lookup<func::FuncOp>(launch.getKernel().getRootReference());
      llvm::append_range(source.types, source.function.getArgumentTypes());
      llvm::append_range(source.types, source.function.getResultTypes());
      for (int8_t kind : launch.getKinds())
        source.kinds.push_back(static_cast<OperandKind>(kind));
      // No symbol of the user's is taken: those could not stand in PTX.
      entry->second = generate(
          source, rank, "__subfloor_kernel" + std::to_string(done.size() - 1));
      sources.insert(source.function);
    }
    launch.setKernelAttr(entry->second.main);
    launch.setWideAttr(entry->second.wide);
    launch.setUniformAttr(entry->second.uniform);
    launch.setLanes(entry->second.lanes);
  }
  for (Operation *source : sources)
    source->erase();
}

//===----------------------------------------------------------------------===//
// Storage
//===----------------------------------------------------------------------===//

VectorType subfloor::getStorageType(Type element, unsigned lanes) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return VectorType::get(2 * int64_t{lanes}, complex.getElementType());
  // LLVM would move bfloat16 through float32.
  if (element.isIntOrIndex() || element.isBF16())
    element =
        IntegerType::get(element.getContext(), 8 * getElementBytes(element));
  return VectorType::get(lanes, element);
}

Value subfloor::fromStorage(ImplicitLocOpBuilder &builder, Value storage,
                            Type element) {
  Expr lanes(builder, storage);
  if (element.isInteger(1))
    return lanes != 0;
  if (element.isBF16())
    return lanes.asFloat(element);
  return element.isIndex() ? lanes.cast<arith::IndexCastOp>(element) : storage;
}

Value subfloor::scalarFromStorage(ImplicitLocOpBuilder &builder, Value storage,
                                  Type element) {
  Value first = vector::ExtractOp::create(builder, storage, 0);
  if (!isa<ComplexType>(element))
    return fromStorage(builder, first, element);
  return complex::CreateOp::create(
      builder, element, first, vector::ExtractOp::create(builder, storage, 1));
}

Value subfloor::toStorage(ImplicitLocOpBuilder &builder, Value value,
                          Type element, unsigned lanes) {
  VectorType type = getStorageType(element, lanes);
  Expr stored(builder, value);
  if (isa<ComplexType>(value.getType())) {
    Value real = stored.apply<complex::ReOp>(),
          imag = stored.apply<complex::ImOp>();
    SmallVector<Value> parts;
    for (unsigned lane = 0; lane < lanes; ++lane)
      parts.append({real, imag});
    return vector::FromElementsOp::create(builder, type, parts);
  }
  if (element.isInteger(1))
    stored = stored.resize(8);
  else if (element.isBF16())
    stored = stored.getBits();
  else if (element.isIndex())
    stored = stored.cast<arith::IndexCastOp>(type.getElementType());
  return builder.createOrFold<vector::BroadcastOp>(type, stored);
}

//===----------------------------------------------------------------------===//
// The body
//===----------------------------------------------------------------------===//

KernelStep subfloor::emitKernelStep(func::FuncOp function, ValueRange inputs,
                                    unsigned lanes, Hardware hardware,
                                    ImplicitLocOpBuilder &hoisted,
                                    ImplicitLocOpBuilder &body) {
  KernelStep step;
  IRMapping mapping;
  mapping.map(function.getArguments(), inputs);
  auto get = [&](Value original) {
    Value value = mapping.lookup(original);
    return Expr(isa<VectorType>(value.getType()) ? body : hoisted, value);
  };
  auto getLanes = [&](Value original) {
    return Expr(body, body.createOrFold<vector::BroadcastOp>(
                          VectorType::get(lanes, original.getType()),
                          mapping.lookup(original)));
  };

  for (Operation &op : function.front().without_terminator()) {
    hoisted.setLoc(op.getLoc());
    body.setLoc(op.getLoc());
    bool varies = llvm::any_of(op.getOperands(), [&](Value operand) {
      return get(operand).isVector();
    });
    if (auto check = dyn_cast<exec::RequireOp>(op)) {
      step.failures.push_back(get(check.getCondition()) ^ 1);
      mapping.map(check.getResult(), Value(get(check.getValue())));
    } else if (auto divisionOp = dyn_cast<exec::FloorDivOp>(op)) {
      Value a = divisionOp.getLhs(), b = divisionOp.getRhs();
      Division division = describeDivision(divisionOp);
      mapping.map(divisionOp.getResult(),
                  Value(varies ? emitVectorDivision(getLanes(a), get(b),
                                                    division, hardware)
                               : emitPlainDivision(get(a), get(b), division)));
    } else if (!varies) {
      hoisted.clone(op, mapping);
    } else {
      SmallVector<Value> operands =
          llvm::map_to_vector(op.getOperands(), [&](Value operand) -> Value {
            return getLanes(operand);
          });
      Operation *wide = body.clone(op, mapping);
      wide->setOperands(operands);
      for (Value result : wide->getResults())
        result.setType(VectorType::get(lanes, result.getType()));
    }
  }
  for (Value result : function.front().getTerminator()->getOperands())
    step.outputs.push_back(toStorage(get(result).getBuilder(), get(result),
                                     result.getType(), lanes));
  return step;
}
