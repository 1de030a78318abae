//===- GenerateCPUKernels.cpp - Loops over vectors ------------------------===//
//
// A kernel is one loop over whole vectors, as `runtime::HostKernel` describes.
// Shapes, strides, tails and threads are the runtime's business.
//
//===----------------------------------------------------------------------===//

#include "../KernelBody.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "subfloor/Codegen/Passes.h"
#include "subfloor/Division/Target.h"
#include "subfloor/Runtime/ABI.h"

namespace subfloor {
#define GEN_PASS_DEF_GENERATECPUKERNELSPASS
#include "subfloor/Codegen/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// A register of the narrowest operand or division, if the widest operand then
/// leaves enough registers free. More lanes would mostly just take longer to
/// compile, but 32-bit elements divide faster two AVX2 registers at a time.
static unsigned chooseLanes(exec::KernelOp kernel, unsigned vectorBytes) {
  auto [narrowest, widest] = KernelOperands(kernel).getElementSizes();
  unsigned fewest = 8;
  for (auto division : kernel.getRegion().getOps<exec::DivModOp>()) {
    narrowest =
        std::min(narrowest, getElementBytes(division.getLhs().getType()));
    fewest = vectorBytes == 32 && widest <= 4 ? 16 : 8;
  }
  return std::max(fewest,
                  std::min(vectorBytes / narrowest, 4 * vectorBytes / widest));
}

namespace {

class KernelBuilder {
public:
  KernelBuilder(exec::KernelOp kernel, unsigned lanes, DivisionTarget target)
      : kernel(kernel), operands(kernel), lanes(lanes), target(target),
        outer(kernel.getLoc(), kernel), body(outer),
        pointerType(LLVM::LLVMPointerType::get(outer.getContext())) {}

  /// With `isUniform`, each `Divisor` is read just once.
  SymbolRefAttr build(const std::string &name, bool isUniform);

private:
  Value getAddress(unsigned operand, Value index);
  Value loadLanes(unsigned operand, Value index);
  void emitStores(ValueRange outputs, Value index, Value bypassCache);
  Value accumulateChecks(scf::ForOp &loop, ArrayRef<Value> conditions);

  exec::KernelOp kernel;
  KernelOperands operands;
  unsigned lanes;
  DivisionTarget target;
  ImplicitLocOpBuilder outer, body;
  Type pointerType;
  SmallVector<Value> bases;
};

} // namespace

Value KernelBuilder::getAddress(unsigned operand, Value index) {
  Type element = LLVM::LLVMArrayType::get(
      body.getI8Type(), getElementBytes(operands.types[operand]));
  return LLVM::GEPOp::create(body, pointerType, element, bases[operand], index);
}

Value KernelBuilder::loadLanes(unsigned operand, Value index) {
  // The CPU's own prefetcher falls behind a loop that has work to do.
  constexpr int32_t kPrefetchDistance = 2048, kCacheLine = 64;
  Type type = operands.types[operand];
  Value address = getAddress(operand, index);
  for (unsigned line = 0; line < lanes * getElementBytes(type);
       line += kCacheLine)
    LLVM::Prefetch::create(
        body,
        LLVM::GEPOp::create(
            body, pointerType, body.getI8Type(), address,
            LLVM::GEPArg(kPrefetchDistance + static_cast<int32_t>(line))),
        /*rw=*/0, /*hint=*/2, /*cache=*/1);
  return fromStorage(body,
                     LLVM::LoadOp::create(body, getStorageType(type, lanes),
                                          address, /*alignment=*/1),
                     type);
}

void KernelBuilder::emitStores(ValueRange outputs, Value index,
                               Value bypassCache) {
  auto branch = scf::IfOp::create(body, bypassCache, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(body);
  for (bool bypass : {true, false}) {
    body.setInsertionPointToStart(bypass ? branch.thenBlock()
                                         : branch.elseBlock());
    for (auto [i, output] : llvm::enumerate(outputs))
      LLVM::StoreOp::create(body, output,
                            getAddress(operands.numInputs + i, index),
                            bypass ? runtime::kWideAlignment : 1,
                            /*isVolatile=*/false, /*isNonTemporal=*/bypass);
  }
}

/// Carries each condition through the loop by one instruction, and returns the
/// status.
Value KernelBuilder::accumulateChecks(scf::ForOp &loop,
                                      ArrayRef<Value> conditions) {
  IRRewriter rewriter(outer);
  SmallVector<Value> summaries(conditions);
  SmallVector<unsigned> carried;
  for (auto [i, check] :
       llvm::enumerate(kernel.getRegion().getOps<exec::RequireOp>())) {
    Expr condition(body, conditions[i]);
    if (!condition.isVector())
      continue;
    // A lane of what is carried becomes zero once it fails. Without an unsigned
    // minimum of that width, this carries a mask. LLVM keeps a mask as wide as
    // the operands of its comparison only if it is extended in the same block.
    body.setInsertionPointAfterValue(condition);
    unsigned width = condition.getWidth();
    bool takesMinimum = width > 1 && (width < 64 || target.hasAVX512());
    Expr next = takesMinimum
                    ? condition
                    : (condition != 0)
                          .resize(check.getType().getIntOrFloatBitWidth(),
                                  /*isSigned=*/true);
    outer.setInsertionPoint(loop);
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
        rewriter, Value(Expr(outer, next).like(-1)),
        /*replaceInitOperandUsesInLoop=*/false,
        [&](OpBuilder &, Location, ArrayRef<BlockArgument> carries) {
          body.setInsertionPointAfterValue(next);
          Expr carry(body, carries.front());
          return SmallVector<Value>{
              takesMinimum ? carry.apply<arith::MinUIOp>(next) : carry & next};
        }));
    carried.push_back(i);
  }

  outer.setInsertionPointAfter(loop);
  for (auto [i, result] : llvm::zip_equal(carried, loop.getResults()))
    summaries[i] = result;
  Expr status(outer, arith::ConstantIntOp::create(outer, 0, 32));
  for (size_t i = summaries.size(); i > 0; --i)
    status =
        isAnyZero({outer, summaries[i - 1]}).select(status.like(i), status);
  return status;
}

SymbolRefAttr KernelBuilder::build(const std::string &name, bool isUniform) {
  auto function = LLVM::LLVMFuncOp::create(
      outer, name,
      LLVM::LLVMFunctionType::get(
          outer.getI32Type(),
          {pointerType, outer.getI64Type(), outer.getI32Type()}),
      LLVM::Linkage::Internal);
  function.setPassthroughAttr(outer.getStrArrayAttr(kVectorCodeAttribute));
  exec::ExecDialect::CpuAttrHelper cpu(outer.getContext());
  if (cpu.isAttrPresent(kernel))
    cpu.setAttr(function, cpu.getAttr(kernel));
  outer.setInsertionPointToStart(function.addEntryBlock(outer));
  for (int32_t i = 0; i < static_cast<int32_t>(operands.types.size()); ++i)
    bases.push_back(LLVM::LoadOp::create(
        outer, pointerType,
        LLVM::GEPOp::create(outer, pointerType, pointerType,
                            function.getArgument(0), LLVM::GEPArg(i))));

  Expr count(outer, function.getArgument(1));
  Value bypassCache = Expr(outer, function.getArgument(2)) != 0;
  Value first = count.like(0), stride = count.like(lanes);
  auto loop = scf::ForOp::create(outer, first, count, stride);
  outer.setInsertionPoint(loop);
  body.setInsertionPointToStart(loop.getBody());

  SmallVector<Value> inputs;
  for (unsigned i = 0; i < operands.numInputs; ++i) {
    Type type = operands.types[i];
    if (operands.varies(i, isUniform))
      inputs.push_back(loadLanes(i, loop.getInductionVar()));
    else
      inputs.push_back(scalarFromStorage(
          outer,
          LLVM::LoadOp::create(outer, getStorageType(type, 1), bases[i],
                               /*alignment=*/1),
          type));
  }
  KernelStep step = emitKernelStep(kernel, inputs, lanes, outer, body);
  emitStores(step.outputs, loop.getInductionVar(), bypassCache);
  LLVM::ReturnOp::create(outer, accumulateChecks(loop, step.conditions));
  return SymbolRefAttr::get(function);
}

namespace {

struct GenerateCPUKernelsPass
    : subfloor::impl::GenerateCPUKernelsPassBase<GenerateCPUKernelsPass> {
  using GenerateCPUKernelsPassBase::GenerateCPUKernelsPassBase;

  void runOnOperation() override {
    auto target =
        DivisionTarget::forCPU(cpu.empty() ? "host" : StringRef(cpu), triple);
    if (!target) {
      emitError(getOperation().getLoc(), llvm::toString(target.takeError()));
      return signalPassFailure();
    }
    auto generate = [&](exec::KernelOp kernel, const std::string &name) {
      DivisionTarget own = DivisionTarget::forOp(kernel).value_or(*target);
      unsigned lanes = chooseLanes(kernel, own.vectorBytes);
      auto build = [&](bool isUniform) {
        return KernelBuilder(kernel, lanes, own)
            .build(isUniform ? name + "_uniform" : name, isUniform);
      };
      return GeneratedCode{lanes, build(false),
                           KernelOperands(kernel).hasDivisor() ? build(true)
                                                               : nullptr,
                           /*narrow=*/nullptr};
    };
    generateKernels(getOperation(), /*onDevice=*/false, generate);
  }
};

} // namespace
