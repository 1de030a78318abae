//===- GenerateGPUKernels.cpp - One thread for each vector ----------------===//
//
// The parameters are those that lib/Runtime/DeviceLaunch.cpp passes.
//
//===----------------------------------------------------------------------===//

#include "../Kernel.h"
#include "../KernelBody.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "subfloor/Codegen/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_GENERATEGPUKERNELSPASS
#include "subfloor/Codegen/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;
using runtime::OperandKind;

constexpr unsigned kGlobalAddressSpace = 1;

namespace {

class KernelBuilder {
public:
  KernelBuilder(gpu::GPUModuleOp module, KernelSource &source, unsigned rank,
                unsigned lanes, bool isWide)
      : source(source), rank(std::max(rank, 1U)), lanes(lanes), isWide(isWide),
        builder(ImplicitLocOpBuilder::atBlockEnd(source.function.getLoc(),
                                                 module.getBody())),
        pointerType(LLVM::LLVMPointerType::get(builder.getContext(),
                                               kGlobalAddressSpace)) {}

  StringAttr build(const std::string &name);

private:
  SmallVector<Type> getParameterTypes();
  ValueRange takeParameters(unsigned count);
  Value emitIf(Value condition, function_ref<Value()> ifTrue,
               function_ref<Value()> ifFalse);
  SmallVector<Expr> delinearize(Expr thread, ValueRange sizes);
  Value getAddress(Value base, ValueRange strides, ArrayRef<Expr> position);

  Value load(Value address, Type element, bool allLanes);
  Value loadInput(unsigned index, ArrayRef<Expr> position);

  KernelSource &source;
  unsigned rank, lanes;
  bool isWide;
  ImplicitLocOpBuilder builder;
  Type pointerType;
  ValueRange parameters;
};

} // namespace

SmallVector<Type> KernelBuilder::getParameterTypes() {
  SmallVector<Type> types = {pointerType};
  types.append(1 + rank, builder.getI64Type());
  for (auto [type, kind] : llvm::zip_equal(source.types, source.kinds)) {
    types.push_back(kind == OperandKind::Value ? getStorageType(type, 1)
                                               : pointerType);
    if (kind >= OperandKind::Array)
      types.append(rank, builder.getI64Type());
  }
  return types;
}

ValueRange KernelBuilder::takeParameters(unsigned count) {
  return std::exchange(parameters, parameters.drop_front(count))
      .take_front(count);
}

Value KernelBuilder::emitIf(Value condition, function_ref<Value()> ifTrue,
                            function_ref<Value()> ifFalse) {
  auto yield = [&](function_ref<Value()> emit) {
    return [this, emit](OpBuilder &nested, Location) {
      OpBuilder::InsertionGuard guard(builder);
      builder.restoreInsertionPoint(nested.saveInsertionPoint());
      scf::YieldOp::create(builder, emit());
    };
  };
  OpBuilder outer = builder;
  return scf::IfOp::create(outer, builder.getLoc(), condition, yield(ifTrue),
                           yield(ifFalse))
      .getResult(0);
}

SmallVector<Expr> KernelBuilder::delinearize(Expr thread, ValueRange sizes) {
  SmallVector<Expr> position;
  for (Value value : sizes.drop_back()) {
    // Most loops have been merged away, so mostly there is nothing to divide.
    Expr size(builder, value);
    Expr outer(builder,
               emitIf(
                   thread.isBelow(size), [&] { return thread.like(0); },
                   [&] { return thread / size; }));
    position.push_back(thread - outer * size);
    thread = outer;
  }
  position.push_back(thread);
  return position;
}

Value KernelBuilder::getAddress(Value base, ValueRange strides,
                                ArrayRef<Expr> position) {
  Expr offset = position.front().like(0);
  for (auto [index, stride] : llvm::zip_equal(position, strides))
    offset = offset + index * Expr(builder, stride);
  return LLVM::GEPOp::create(builder, pointerType, builder.getI8Type(), base,
                             Value(offset));
}

static unsigned getAlignment(Type element, bool isWide) {
  return isWide ? runtime::kWideAlignment
                : getStorageType(element, 1).getElementTypeBitWidth() / 8;
}

Value KernelBuilder::load(Value address, Type element, bool allLanes) {
  return LLVM::LoadOp::create(
      builder, getStorageType(element, allLanes ? lanes : 1), address,
      getAlignment(element, allLanes && isWide));
}

Value KernelBuilder::loadInput(unsigned index, ArrayRef<Expr> position) {
  Type type = source.types[index];
  OperandKind kind = source.kinds[index];
  Value base = takeParameters(1).front();
  if (kind == OperandKind::Value)
    return scalarFromStorage(builder, base, type);
  if (kind == OperandKind::Scalar)
    return scalarFromStorage(builder, load(base, type, false), type);

  ValueRange strides = takeParameters(rank);
  Value address = getAddress(base, strides, position);
  auto loadAll = [&] { return load(address, type, true); };
  auto loadOne = [&] {
    return toStorage(
        builder, scalarFromStorage(builder, load(address, type, false), type),
        type, lanes);
  };
  return fromStorage(
      builder,
      kind == OperandKind::Broadcast && isWide
          ? emitIf(Expr(builder, strides[0]) == 0, loadOne, loadAll)
          : loadAll(),
      type);
}

StringAttr KernelBuilder::build(const std::string &name) {
  auto kernel = gpu::GPUFuncOp::create(
      builder, name, builder.getFunctionType(getParameterTypes(), {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                  builder.getUnitAttr());
  kernel.setKnownBlockSize(ArrayRef<int32_t>{runtime::kThreadsPerBlock, 1, 1});
  builder.setInsertionPointToStart(&kernel.front());
  parameters = kernel.getArguments();
  Value failedCheck = takeParameters(1).front();
  Expr numThreads(builder, takeParameters(1).front());

  auto widen = [&](Value id) {
    return Expr(builder, id).cast<arith::IndexCastUIOp>(builder.getI64Type());
  };
  Expr block = widen(gpu::BlockIdOp::create(builder, gpu::Dimension::x));
  Expr thread = block * runtime::kThreadsPerBlock +
                widen(gpu::ThreadIdOp::create(builder, gpu::Dimension::x));
  auto inBounds = scf::IfOp::create(builder, thread.isBelow(numThreads));
  gpu::ReturnOp::create(builder);
  builder.setInsertionPointToStart(inBounds.thenBlock());

  SmallVector<Expr> position = delinearize(thread, takeParameters(rank));
  SmallVector<Value> inputs;
  for (unsigned i = 0; i < source.getNumInputs(); ++i)
    inputs.push_back(loadInput(i, position));
  KernelStep step = emitKernelStep(source.function, inputs, lanes,
                                   /*isOnDevice=*/true, builder, builder);
  for (auto [output, type] :
       llvm::zip_equal(step.outputs, source.function.getResultTypes())) {
    Value base = takeParameters(1).front();
    LLVM::StoreOp::create(builder, output,
                          getAddress(base, takeParameters(rank), position),
                          getAlignment(type, isWide));
  }
  // No trap, which would ruin the context: the host reads the record
  // afterwards.
  for (auto [index, failure] : llvm::enumerate(step.failures)) {
    auto report = scf::IfOp::create(builder, isAnySet({builder, failure}));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(report.thenBlock());
    LLVM::AtomicRMWOp::create(
        builder, LLVM::AtomicBinOp::umin, failedCheck,
        arith::ConstantIntOp::create(builder, static_cast<int64_t>(index), 32),
        LLVM::AtomicOrdering::monotonic, "device");
  }
  return kernel.getNameAttr();
}

namespace {

struct GenerateGPUKernelsPass
    : subfloor::impl::GenerateGPUKernelsPassBase<GenerateGPUKernelsPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module;
    auto generate = [&](KernelSource &source, unsigned rank,
                        const std::string &name) {
      if (!module) {
        OpBuilder builder(source.function);
        module = gpu::GPUModuleOp::create(builder, getOperation().getLoc(),
                                          "__subfloor_kernels");
      }
      unsigned lanes = runtime::kWideAlignment / source.getElementSizes().first;
      auto build = [&](bool isWide) {
        StringAttr symbol =
            KernelBuilder(module, source, rank, isWide ? lanes : 1, isWide)
                .build(isWide ? name + "_wide" : name);
        return SymbolRefAttr::get(module.getSymNameAttr(),
                                  FlatSymbolRefAttr::get(symbol));
      };
      return GeneratedKernel{build(false), build(true), lanes};
    };
    generateKernels(getOperation(), /*byRank=*/true, generate);
  }
};

} // namespace
