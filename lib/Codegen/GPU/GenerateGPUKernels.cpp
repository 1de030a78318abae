//===- GenerateGPUKernels.cpp - A few steps for each thread ---------------===//
//
// The parameters are those that lib/Runtime/CUDA/DeviceLaunch.cpp passes.
//
//===----------------------------------------------------------------------===//

#include "../KernelBody.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "subfloor/Codegen/Passes.h"
#include "subfloor/Runtime/ABI.h"

namespace subfloor {
#define GEN_PASS_DEF_GENERATEGPUKERNELSPASS
#include "subfloor/Codegen/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;
using exec::InputKind;

constexpr unsigned kGlobalAddressSpace = 1;

namespace {

/// How much a thread handles in one step. `Narrow` takes one element, and
/// `Wide` 16 bytes of the narrowest operand. `Uniform` is like `Wide`, but
/// reads only one element of each `divisor` input.
enum class Variant { Narrow, Wide, Uniform };

class KernelBuilder {
public:
  KernelBuilder(gpu::GPUModuleOp module, exec::KernelOp kernel,
                unsigned wideLanes, Variant variant)
      : kernel(kernel), operands(kernel),
        lanes(variant == Variant::Narrow ? 1 : wideLanes), variant(variant),
        builder(ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(),
                                                 module.getBody())),
        pointerType(LLVM::LLVMPointerType::get(builder.getContext(),
                                               kGlobalAddressSpace)) {}

  StringAttr build(const std::string &name);

private:
  /// For each operand, the address of one step's elements.
  using Addresses = SmallVector<Value>;
  struct Parameters {
    /// Null for an operand that is passed by value.
    Value address;
    /// For a single element: its value, which is used if `address` is null.
    Value value;
    /// For an array: its stride in bytes along the outermost loop.
    Value stride;
  };

  void addParameters(gpu::GPUFuncOp function);
  Expr readTable(Type type, ArrayRef<LLVM::GEPArg> indices);
  SmallVector<Addresses> locate(ArrayRef<Value> steps);
  unsigned getAlignment(Type element, bool allLanes) const;
  Value load(unsigned input, Value address);
  void store(unsigned output, Value value, Value address);
  void reportFailures(ArrayRef<Value> conditions);

  exec::KernelOp kernel;
  KernelOperands operands;
  unsigned lanes;
  Variant variant;
  ImplicitLocOpBuilder builder;
  Type pointerType, tableType;

  Value failures, numSteps, repeats, numInnerLoops, table;
  SmallVector<Parameters> parameters;
  SmallVector<unsigned> arrays;
};

} // namespace

void KernelBuilder::addParameters(gpu::GPUFuncOp function) {
  auto add = [&](Type type) {
    return function.front().addArgument(type, builder.getLoc());
  };
  failures = add(pointerType);
  for (auto [index, type] : llvm::enumerate(operands.types)) {
    Parameters &own = parameters.emplace_back();
    if (operands.kinds[index] != InputKind::Value)
      own.address = add(pointerType);
    if (operands.isArray(index)) {
      own.stride = add(builder.getI64Type());
      arrays.push_back(index);
    } else {
      own.value = add(getStorageType(type, 1));
    }
  }
  Type word = builder.getI32Type();
  for (Value *parameter : {&numSteps, &repeats, &numInnerLoops})
    *parameter = add(word);

  auto getRows = [](Type type, size_t columns) {
    return LLVM::LLVMArrayType::get(LLVM::LLVMArrayType::get(type, columns),
                                    runtime::kMaxInnerLoops);
  };
  tableType = LLVM::LLVMStructType::getLiteral(
      builder.getContext(),
      {getRows(word, 3), getRows(builder.getI64Type(), arrays.size())});
  table = add(LLVM::LLVMPointerType::get(builder.getContext()));
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), {}));
  function.setArgAttrs(
      function.getNumArguments() - 1,
      {builder.getNamedAttr(LLVM::LLVMDialect::getByValAttrName(),
                            TypeAttr::get(tableType)),
       builder.getNamedAttr(LLVM::LLVMDialect::getAlignAttrName(),
                            builder.getI64IntegerAttr(alignof(int64_t)))});
}

Expr KernelBuilder::readTable(Type type, ArrayRef<LLVM::GEPArg> indices) {
  return {builder,
          LLVM::LoadOp::create(builder, type,
                               LLVM::GEPOp::create(builder, table.getType(),
                                                   tableType, table, indices))};
}

/// Turns the linear index of each step into addresses. Dividing it by the size
/// of an inner loop gives the index along that loop as the remainder, and the
/// last quotient is the index along the outermost. The table has a multiplier
/// and a shift for each size, so no division is needed.
SmallVector<KernelBuilder::Addresses>
KernelBuilder::locate(ArrayRef<Value> steps) {
  // The loop carries, for each step, the quotient and the offset into each
  // array.
  size_t group = 1 + arrays.size();
  Value zero = arith::ConstantIntOp::create(builder, 0, 64);
  SmallVector<Value> state(steps.size() * group, zero);
  for (auto [i, step] : llvm::enumerate(steps))
    state[i * group] = step;

  Expr count(builder, numInnerLoops);
  Value first = count.like(0), one = count.like(1);
  auto loop = scf::ForOp::create(builder, first, count, one, state);
  auto noUnrolling = LLVM::LoopUnrollAttr::get(
      builder.getContext(), /*disable=*/builder.getBoolAttr(true), {}, {}, {},
      {}, {}, {});
  loop->setAttr("loop_annotation",
                LLVM::LoopAnnotationAttr::get(builder.getContext(), {}, {}, {},
                                              noUnrolling, {}, {}, {}, {}, {},
                                              {}, {}, {}, {}, {}, {}));
  builder.setInsertionPointToStart(loop.getBody());
  Value dim = loop.getInductionVar();
  auto readDivider = [&](int32_t field) {
    return readTable(builder.getI32Type(), {0, 0, dim, field});
  };
  Expr size = readDivider(0), shift = readDivider(1),
       multiplier = readDivider(2);
  state.assign(loop.getRegionIterArgs().begin(),
               loop.getRegionIterArgs().end());
  for (size_t i = 0; i < state.size(); i += group) {
    Expr step(builder, state[i]);
    Expr product = (step.resize(64) * multiplier.resize(64) >> 32).resize(32);
    Expr outer = (product + step) >> shift;
    Expr index = (step - outer * size).resize(64);
    state[i] = outer;
    for (int32_t array = 0; array < static_cast<int32_t>(arrays.size());
         ++array) {
      Expr stride = readTable(builder.getI64Type(), {0, 1, dim, array});
      state[i + 1 + array] =
          index * stride + Expr(builder, state[i + 1 + array]);
    }
  }
  scf::YieldOp::create(builder, state);
  builder.setInsertionPointAfter(loop);

  SmallVector<Addresses> addresses;
  for (size_t i = 0; i < state.size(); i += group) {
    Addresses &own = addresses.emplace_back(
        llvm::map_range(parameters, std::mem_fn(&Parameters::address)));
    Expr index = Expr(builder, loop.getResult(i)).resize(64);
    for (auto [array, operand] : llvm::enumerate(arrays)) {
      Expr offset = index * Expr(builder, parameters[operand].stride) +
                    Expr(builder, loop.getResult(i + 1 + array));
      own[operand] =
          LLVM::GEPOp::create(builder, pointerType, builder.getI8Type(),
                              own[operand], Value(offset));
    }
  }
  return addresses;
}

unsigned KernelBuilder::getAlignment(Type element, bool allLanes) const {
  return allLanes && variant != Variant::Narrow
             ? runtime::kWideAlignment
             : getStorageType(element, 1).getElementTypeBitWidth() / 8;
}

Value KernelBuilder::load(unsigned input, Value address) {
  using Values = SmallVector<Value, 2>;
  Type type = operands.types[input];
  auto read = [&](bool allLanes) -> Value {
    return LLVM::LoadOp::create(builder,
                                getStorageType(type, allLanes ? lanes : 1),
                                address, getAlignment(type, allLanes));
  };
  if (Value stored = parameters[input].value) {
    if (address) {
      Expr bits(builder, LLVM::PtrToIntOp::create(builder, builder.getI64Type(),
                                                  address));
      stored = (bits == 0).branch([&] { return Values{stored}; },
                                  [&] { return Values{read(false)}; })[0];
    }
    return scalarFromStorage(builder, stored, type);
  }
  auto readOne = [&] { return scalarFromStorage(builder, read(false), type); };
  if (!operands.varies(input, variant == Variant::Uniform))
    return readOne();
  if (operands.kinds[input] == InputKind::Array || lanes == 1)
    return fromStorage(builder, read(true), type);
  Expr isRepeated = (Expr(builder, repeats) & (1 << input)) != 0;
  return fromStorage(
      builder,
      isRepeated.branch(
          [&] { return Values{toStorage(builder, readOne(), type, lanes)}; },
          [&] { return Values{read(true)}; })[0],
      type);
}

void KernelBuilder::store(unsigned output, Value value, Value address) {
  Expr stored(builder, value);
  // Where a store narrows a register that holds a float, ptxas converts its
  // value and does not take its bits. Adding a zero that LLVM cannot foresee
  // makes the register an integer.
  if (lanes == 1 && !stored.isFloat())
    stored = stored + (Expr(builder, numSteps) >> 31).resize(stored.getWidth());
  LLVM::StoreOp::create(
      builder, stored, address,
      getAlignment(operands.types[output], /*allLanes=*/true));
}

/// LLVM would compare narrow lanes one by one, so this tests a word at a time.
/// Subtracting 1 from every lane sets a top bit that was clear only if some
/// lane was zero.
static Expr isAnyZeroByWords(Expr x) {
  if (!x.isVector() || !llvm::is_contained({8U, 16U}, x.getWidth()) ||
      x.getLanes() * x.getWidth() < 32)
    return isAnyZero(x);
  Expr words = x.regroup(32), ones = x.like(1).regroup(32);
  Expr borrows = (words - ones) & (words ^ -1);
  return (borrows.reduce(vector::CombiningKind::OR) &
          (ones[0] << (x.getWidth() - 1))) != 0;
}

/// A trap would ruin the context, so each check sets a byte for the host.
void KernelBuilder::reportFailures(ArrayRef<Value> conditions) {
  for (auto [index, condition] : llvm::enumerate(conditions)) {
    auto report =
        scf::IfOp::create(builder, isAnyZeroByWords({builder, condition}));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(report.thenBlock());
    LLVM::StoreOp::create(
        builder, arith::ConstantIntOp::create(builder, 1, 8),
        LLVM::GEPOp::create(builder, pointerType, builder.getI8Type(), failures,
                            LLVM::GEPArg(static_cast<int32_t>(index))));
  }
}

StringAttr KernelBuilder::build(const std::string &name) {
  auto function =
      gpu::GPUFuncOp::create(builder, name, builder.getFunctionType({}, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                    builder.getUnitAttr());
  function.setKnownBlockSize(
      ArrayRef<int32_t>{runtime::kThreadsPerBlock, 1, 1});
  builder.setInsertionPointToStart(&function.front());
  addParameters(function);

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

  SmallVector<Value> steps;
  for (unsigned i = 0; i < stepsPerThread; ++i) {
    // Past the end, a thread repeats its first step.
    Expr step = first + i * runtime::kThreadsPerBlock;
    steps.push_back(step.isBelow(limit).select(step, first));
  }
  SmallVector<Addresses> addresses = locate(steps);
  SmallVector<SmallVector<Value>> loaded(stepsPerThread);
  for (auto [own, inputs] : llvm::zip_equal(addresses, loaded))
    for (unsigned input = 0; input < operands.numInputs; ++input)
      inputs.push_back(load(input, own[input]));
  for (auto [own, inputs] : llvm::zip_equal(addresses, loaded)) {
    KernelStep step = emitKernelStep(kernel, inputs, lanes, builder, builder);
    for (auto [index, output] : llvm::enumerate(step.outputs))
      store(operands.numInputs + index, output,
            own[operands.numInputs + index]);
    reportFailures(step.conditions);
  }
  return function.getNameAttr();
}

namespace {

struct GenerateGPUKernelsPass
    : subfloor::impl::GenerateGPUKernelsPassBase<GenerateGPUKernelsPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module;
    auto generate = [&](exec::KernelOp kernel, const std::string &name) {
      if (!module) {
        OpBuilder builder(kernel);
        module = gpu::GPUModuleOp::create(builder, getOperation().getLoc(),
                                          "__subfloor_kernels");
      }
      KernelOperands operands(kernel);
      unsigned lanes =
          runtime::kWideAlignment / operands.getElementSizes().first;
      auto build = [&](Variant variant, const char *suffix) {
        StringAttr symbol =
            KernelBuilder(module, kernel, lanes, variant).build(name + suffix);
        return SymbolRefAttr::get(module.getSymNameAttr(),
                                  FlatSymbolRefAttr::get(symbol));
      };
      SymbolRefAttr narrow = build(Variant::Narrow, "");
      return GeneratedCode{
          lanes, build(Variant::Wide, "_wide"),
          operands.hasDivisor() ? build(Variant::Uniform, "_uniform") : nullptr,
          narrow};
    };
    generateKernels(getOperation(), /*onDevice=*/true, generate);
  }
};

} // namespace
