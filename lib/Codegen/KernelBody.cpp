//===- KernelBody.cpp - What the CPU and GPU kernels share ----------------===//

#include "KernelBody.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace subfloor;

KernelOperands::KernelOperands(exec::KernelOp kernel)
    : numInputs(kernel.getFunctionType().getNumInputs()),
      types(kernel.getFunctionType().getInputs()),
      kinds(kernel.getInputKinds()) {
  llvm::append_range(types, kernel.getFunctionType().getResults());
  kinds.resize(types.size(), exec::InputKind::Array);
}

std::pair<unsigned, unsigned> KernelOperands::getElementSizes() const {
  SmallVector<unsigned> sizes;
  for (auto [operand, type] : llvm::enumerate(types))
    if (isArray(operand))
      sizes.push_back(getElementBytes(type));
  // A checker may read only scalars, and then any size will do.
  if (sizes.empty())
    sizes.push_back(sizeof(int64_t));
  return {*llvm::min_element(sizes), *llvm::max_element(sizes)};
}

void subfloor::generateKernels(
    ModuleOp module, bool onDevice,
    function_ref<GeneratedCode(exec::KernelOp, const std::string &)> generate) {
  Builder builder(module);
  for (auto [index, kernel] :
       llvm::enumerate(llvm::to_vector(module.getOps<exec::KernelOp>()))) {
    if (kernel.getCode() || kernel.getOnDevice() != onDevice)
      continue;
    // No symbol of the user's is taken: those could not stand in PTX.
    std::string name = "__subfloor_kernel" + std::to_string(index);
    // A profile then shows which version runs.
    if (StringAttr cpu = exec::ExecDialect::CpuAttrHelper(module.getContext())
                             .getAttr(kernel))
      name += "." + cpu.str();
    GeneratedCode code = generate(kernel, name);
    SmallVector<Attribute> checks;
    for (auto check : kernel.getRegion().getOps<exec::RequireOp>())
      checks.push_back(builder.getAttr<exec::CheckAttr>(check.getKind(),
                                                        check.getDetailAttr()));
    kernel.setCodeAttr(builder.getAttr<exec::CodeAttr>(
        code.lanes, code.general, code.uniform, code.narrow, code.gathering,
        code.transposing, code.columnwise, builder.getArrayAttr(checks)));
    kernel.getBody()->erase();
  }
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

KernelStep subfloor::emitKernelStep(exec::KernelOp kernel, ValueRange inputs,
                                    unsigned lanes,
                                    ImplicitLocOpBuilder &hoisted,
                                    ImplicitLocOpBuilder &body) {
  KernelStep step;
  IRMapping mapping;
  mapping.map(kernel.getBody()->getArguments(), inputs);
  auto get = [&](Value original) {
    Value value = mapping.lookup(original);
    return Expr(isa<VectorType>(value.getType()) ? body : hoisted, value);
  };
  auto getLanes = [&](Value original) {
    return Expr(body, body.createOrFold<vector::BroadcastOp>(
                          VectorType::get(lanes, original.getType()),
                          mapping.lookup(original)));
  };

  for (Operation &op : kernel.getBody()->without_terminator()) {
    hoisted.setLoc(op.getLoc());
    body.setLoc(op.getLoc());
    bool varies = llvm::any_of(op.getOperands(), [&](Value operand) {
      return get(operand).isVector();
    });
    if (auto check = dyn_cast<exec::RequireOp>(op)) {
      step.conditions.push_back(get(check.getCondition()));
      mapping.map(check.getResult(), Value(get(check.getValue())));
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
  for (Value result :
       cast<exec::YieldOp>(kernel.getBody()->getTerminator()).getOutputs())
    step.outputs.push_back(toStorage(get(result).getBuilder(), get(result),
                                     result.getType(), lanes));
  return step;
}

Expr subfloor::isAnyZero(Expr condition) {
  return (condition == 0).reduce(vector::CombiningKind::OR);
}
