//===- GenerateGPUKernels.cpp - A few steps for each thread ---------------===//
//
// The parameters are those that lib/Runtime/DeviceLaunch.cpp passes.
//
//===----------------------------------------------------------------------===//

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

/// What a step is: one element, or 16 bytes of the narrowest operand, or that
/// with one element of each `Divisor`.
enum class Variant { Narrow, Wide, Uniform };

class KernelBuilder {
public:
  KernelBuilder(gpu::GPUModuleOp module, KernelSource &source, unsigned rank,
                unsigned wideLanes, Variant variant)
      : source(source), rank(std::max(rank, 1U)),
        lanes(variant == Variant::Narrow ? 1 : wideLanes), variant(variant),
        builder(ImplicitLocOpBuilder::atBlockEnd(source.function.getLoc(),
                                                 module.getBody())),
        pointerType(LLVM::LLVMPointerType::get(builder.getContext(),
                                               kGlobalAddressSpace)) {}

  StringAttr build(const std::string &name);

private:
  using Position = SmallVector<Expr>;
  /// A value or an address, and the strides of an array.
  struct Operand {
    Value base;
    SmallVector<Value> strides;
    /// The value of a `Scalar` whose address is null.
    Value immediate;
  };
  struct Loop {
    Expr size, multiplier, shift;
  };

  Expr addParameter(Type type);
  void addParameters();
  Position delinearize(Expr step);
  Value getAddress(unsigned operand, const Position &position);
  unsigned getAlignment(Type element, bool allLanes) const;
  Value load(unsigned input, const Position &position);
  void store(unsigned output, Value value, const Position &position);

  KernelSource &source;
  unsigned rank, lanes;
  Variant variant;
  ImplicitLocOpBuilder builder;
  Type pointerType;

  Value failures, numSteps;
  SmallVector<Operand> operands;
  /// From the innermost. The outermost needs no entry.
  SmallVector<Loop> loops;
};

} // namespace

Expr KernelBuilder::addParameter(Type type) {
  return {builder, builder.getBlock()->addArgument(type, builder.getLoc())};
}

void KernelBuilder::addParameters() {
  failures = addParameter(pointerType);
  for (auto [type, kind] : llvm::zip_equal(source.types, source.kinds)) {
    Operand &operand = operands.emplace_back();
    operand.base = addParameter(
        kind == OperandKind::Value ? getStorageType(type, 1) : pointerType);
    if (kind == OperandKind::Scalar)
      operand.immediate = addParameter(getStorageType(type, 1));
    for (unsigned dim = 0; dim < rank && kind >= OperandKind::Array; ++dim)
      operand.strides.push_back(addParameter(builder.getI64Type()));
  }
  Type word = builder.getI32Type();
  numSteps = addParameter(word);
  for (unsigned dim = 1; dim < rank; ++dim)
    loops.push_back(
        {addParameter(word), addParameter(word), addParameter(word)});
}

KernelBuilder::Position KernelBuilder::delinearize(Expr step) {
  Position position;
  for (auto [size, multiplier, shift] : loops) {
    Expr product = (step.resize(64) * multiplier.resize(64) >> 32).resize(32);
    Expr outer = (product + step) >> shift;
    position.push_back((step - outer * size).resize(64));
    step = outer;
  }
  position.push_back(step.resize(64));
  return position;
}

Value KernelBuilder::getAddress(unsigned operand, const Position &position) {
  Expr offset = position.front().like(0);
  for (auto [index, stride] : llvm::zip(position, operands[operand].strides))
    offset = offset + index * Expr(builder, stride);
  return LLVM::GEPOp::create(builder, pointerType, builder.getI8Type(),
                             operands[operand].base, Value(offset));
}

unsigned KernelBuilder::getAlignment(Type element, bool allLanes) const {
  return allLanes && variant != Variant::Narrow
             ? runtime::kWideAlignment
             : getStorageType(element, 1).getElementTypeBitWidth() / 8;
}

Value KernelBuilder::load(unsigned input, const Position &position) {
  Type type = source.types[input];
  OperandKind kind = source.kinds[input];
  if (kind == OperandKind::Value)
    return scalarFromStorage(builder, operands[input].base, type);
  Value address = getAddress(input, position);
  auto read = [&](bool allLanes) -> Value {
    return LLVM::LoadOp::create(builder,
                                getStorageType(type, allLanes ? lanes : 1),
                                address, getAlignment(type, allLanes));
  };
  if (Value immediate = operands[input].immediate) {
    Expr bits(builder, LLVM::PtrToIntOp::create(builder, builder.getI64Type(),
                                                operands[input].base));
    Value stored = (bits == 0).branch([&] { return immediate; },
                                      [&] { return read(false); });
    return scalarFromStorage(builder, stored, type);
  }
  auto readOne = [&] { return scalarFromStorage(builder, read(false), type); };
  if (!source.varies(input, variant == Variant::Uniform))
    return readOne();
  if (kind == OperandKind::Array || lanes == 1)
    return fromStorage(builder, read(true), type);
  Expr repeats = Expr(builder, operands[input].strides.front()) == 0;
  return fromStorage(
      builder,
      repeats.branch([&] { return toStorage(builder, readOne(), type, lanes); },
                     [&] { return read(true); }),
      type);
}

void KernelBuilder::store(unsigned output, Value value,
                          const Position &position) {
  Expr stored(builder, value);
  // Where a store narrows a register that holds a float, ptxas converts its
  // value and does not take its bits. Adding a zero that LLVM cannot foresee
  // makes the register an integer.
  if (lanes == 1 && !stored.isFloat())
    stored = stored + (Expr(builder, numSteps) >> 31).resize(stored.getWidth());
  LLVM::StoreOp::create(builder, stored, getAddress(output, position),
                        getAlignment(source.types[output], /*allLanes=*/true));
}

StringAttr KernelBuilder::build(const std::string &name) {
  auto kernel =
      gpu::GPUFuncOp::create(builder, name, builder.getFunctionType({}, {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                  builder.getUnitAttr());
  kernel.setKnownBlockSize(ArrayRef<int32_t>{runtime::kThreadsPerBlock, 1, 1});
  builder.setInsertionPointToStart(&kernel.front());
  addParameters();
  kernel.setType(
      builder.getFunctionType(kernel.front().getArgumentTypes(), {}));

  unsigned stepsPerThread =
      variant == Variant::Narrow ? runtime::kNarrowSteps : runtime::kWideSteps;
  auto narrow = [&](Value id) {
    return Expr(builder, id).cast<arith::IndexCastUIOp>(builder.getI32Type());
  };
  Expr block = narrow(gpu::BlockIdOp::create(builder, gpu::Dimension::x));
  Expr first = block * (stepsPerThread * runtime::kThreadsPerBlock) +
               narrow(gpu::ThreadIdOp::create(builder, gpu::Dimension::x));
  Expr limit(builder, numSteps);
  auto inBounds = scf::IfOp::create(builder, first.isBelow(limit));
  gpu::ReturnOp::create(builder);
  builder.setInsertionPointToStart(inBounds.thenBlock());

  SmallVector<Position> positions;
  SmallVector<SmallVector<Value>> loaded(stepsPerThread);
  for (unsigned i = 0; i < stepsPerThread; ++i) {
    // Past the end, a thread repeats its first step.
    Expr step = first + i * runtime::kThreadsPerBlock;
    positions.push_back(delinearize(step.isBelow(limit).select(step, first)));
    for (unsigned input = 0; input < source.getNumInputs(); ++input)
      loaded[i].push_back(load(input, positions.back()));
  }
  for (auto [position, inputs] : llvm::zip_equal(positions, loaded)) {
    KernelStep step = emitKernelStep(source.function, inputs, lanes,
                                     Hardware::GPU, builder, builder);
    for (auto [index, output] : llvm::enumerate(step.outputs))
      store(source.getNumInputs() + index, output, position);
    // No trap, which would ruin the context: the host reads a byte for each
    // check afterwards.
    for (auto [index, failure] : llvm::enumerate(step.failures)) {
      auto report = scf::IfOp::create(
          builder, isAnySet({builder, failure}, Hardware::GPU));
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPointToStart(report.thenBlock());
      LLVM::StoreOp::create(
          builder, arith::ConstantIntOp::create(builder, 1, 8),
          LLVM::GEPOp::create(builder, pointerType, builder.getI8Type(),
                              failures,
                              LLVM::GEPArg(static_cast<int32_t>(index))));
    }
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
      auto build = [&](Variant variant, const char *suffix) {
        StringAttr symbol = KernelBuilder(module, source, rank, lanes, variant)
                                .build(name + suffix);
        return SymbolRefAttr::get(module.getSymNameAttr(),
                                  FlatSymbolRefAttr::get(symbol));
      };
      return GeneratedKernel{
          build(Variant::Narrow, ""), build(Variant::Wide, "_wide"),
          source.hasDivisor() ? build(Variant::Uniform, "_uniform") : nullptr,
          lanes};
    };
    generateKernels(getOperation(), /*byRank=*/true, generate);
  }
};

} // namespace
