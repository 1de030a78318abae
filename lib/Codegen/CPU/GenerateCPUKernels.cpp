//===- GenerateCPUKernels.cpp - Loops over vectors ------------------------===//
//
// A kernel is one loop over whole vectors, as `runtime::HostKernel` describes.
// Shapes, strides, tails and threads are the runtime's business.
//
//===----------------------------------------------------------------------===//

#include "../KernelBody.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "subfloor/Codegen/Passes.h"
#include "subfloor/Codegen/TargetMachine.h"
#include "llvm/Target/TargetMachine.h"

namespace subfloor {
#define GEN_PASS_DEF_GENERATECPUKERNELSPASS
#include "subfloor/Codegen/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// A register of the narrowest operand, if the widest then leaves enough
/// registers free. More lanes would mostly just take longer to compile, but
/// 32-bit elements divide faster two AVX2 registers at a time.
static unsigned chooseLanes(KernelSource &source, unsigned vectorBytes) {
  auto [narrowest, widest] = source.getElementSizes();
  bool divides = !source.function.getOps<exec::FloorDivOp>().empty();
  unsigned fewest = divides && vectorBytes == 32 && widest <= 4 ? 16 : 8;
  return std::max(fewest,
                  std::min(vectorBytes / narrowest, 4 * vectorBytes / widest));
}

namespace {

class KernelBuilder {
public:
  KernelBuilder(KernelSource &source, unsigned lanes, Hardware hardware)
      : source(source), lanes(lanes), hardware(hardware),
        outer(source.function.getLoc(), source.function), body(outer),
        pointerType(LLVM::LLVMPointerType::get(outer.getContext())) {}

  /// With `isUniform`, each `Divisor` is read just once.
  SymbolRefAttr build(const std::string &name, bool isUniform);

private:
  Value getAddress(unsigned operand, Value index);
  Value loadLanes(unsigned operand, Value index);
  void emitStores(ValueRange outputs, Value index, Value bypassCache);
  Value accumulateFailures(scf::ForOp &loop, ArrayRef<Value> failures);

  KernelSource &source;
  unsigned lanes;
  Hardware hardware;
  ImplicitLocOpBuilder outer, body;
  Type pointerType;
  SmallVector<Value> bases;
};

} // namespace

Value KernelBuilder::getAddress(unsigned operand, Value index) {
  Type element = LLVM::LLVMArrayType::get(
      body.getI8Type(), getElementBytes(source.types[operand]));
  return LLVM::GEPOp::create(body, pointerType, element, bases[operand], index);
}

Value KernelBuilder::loadLanes(unsigned operand, Value index) {
  // The CPU's own prefetcher falls behind a loop that has work to do.
  constexpr int32_t kPrefetchDistance = 2048, kCacheLine = 64;
  Type type = source.types[operand];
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
                            getAddress(source.getNumInputs() + i, index),
                            bypass ? runtime::kWideAlignment : 1,
                            /*isVolatile=*/false, /*isNonTemporal=*/bypass);
  }
}

/// Carries each failure through the loop by one instruction, and returns the
/// status.
Value KernelBuilder::accumulateFailures(scf::ForOp &loop,
                                        ArrayRef<Value> failures) {
  IRRewriter rewriter(outer);
  SmallVector<Value> masks(failures);
  SmallVector<unsigned> carried;
  auto checks = llvm::to_vector(source.function.getOps<exec::RequireOp>());
  for (auto [i, mask] : llvm::enumerate(masks)) {
    if (!isa<VectorType>(mask.getType()))
      continue;
    // What is carried is zero in the lanes that failed: the least divisor, or
    // else a mask. A mask stays as wide as the operands of its comparison only
    // if the back end sees it extended in the same block.
    body.setInsertionPointAfterValue(mask);
    std::optional<Expr> divisor = findZeroTest({body, mask});
    if (divisor && divisor->getWidth() == 64 && hardware == Hardware::Generic)
      divisor.reset();
    Expr next = divisor ? *divisor
                        : Expr(body, mask)
                              .resize(8 * getElementBytes(checks[i].getType()),
                                      /*isSigned=*/true);
    outer.setInsertionPoint(loop);
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
        rewriter, Value(Expr(outer, next).like(-1)),
        /*replaceInitOperandUsesInLoop=*/false,
        [&](OpBuilder &, Location, ArrayRef<BlockArgument> carries) {
          body.setInsertionPointAfterValue(next);
          Expr carry(body, carries.front());
          return SmallVector<Value>{divisor ? carry.apply<arith::MinUIOp>(next)
                                            : carry & (next ^ -1)};
        }));
    carried.push_back(i);
  }

  outer.setInsertionPointAfter(loop);
  for (auto [i, result] : llvm::zip_equal(carried, loop.getResults()))
    masks[i] = Expr(outer, result) == 0;
  Expr status(outer, arith::ConstantIntOp::create(outer, 0, 32));
  for (size_t i = masks.size(); i > 0; --i)
    status = isAnySet({outer, masks[i - 1]}, hardware)
                 .select(status.like(i), status);
  return status;
}

SymbolRefAttr KernelBuilder::build(const std::string &name, bool isUniform) {
  auto kernel = func::FuncOp::create(
      outer, name,
      outer.getFunctionType(
          {pointerType, outer.getI64Type(), outer.getI32Type()},
          outer.getI32Type()));
  kernel.setPrivate();
  kernel->setAttr(exec::kKernelAttr, outer.getUnitAttr());
  outer.setInsertionPointToStart(kernel.addEntryBlock());
  for (int32_t i = 0; i < static_cast<int32_t>(source.types.size()); ++i)
    bases.push_back(LLVM::LoadOp::create(
        outer, pointerType,
        LLVM::GEPOp::create(outer, pointerType, pointerType,
                            kernel.getArgument(0), LLVM::GEPArg(i))));

  Expr count(outer, kernel.getArgument(1));
  Value bypassCache = Expr(outer, kernel.getArgument(2)) != 0;
  Value first = count.like(0), stride = count.like(lanes);
  auto loop = scf::ForOp::create(outer, first, count, stride);
  outer.setInsertionPoint(loop);
  body.setInsertionPointToStart(loop.getBody());

  SmallVector<Value> inputs;
  for (unsigned i = 0; i < source.getNumInputs(); ++i) {
    Type type = source.types[i];
    if (source.varies(i, isUniform))
      inputs.push_back(loadLanes(i, loop.getInductionVar()));
    else
      inputs.push_back(scalarFromStorage(
          outer,
          LLVM::LoadOp::create(outer, getStorageType(type, 1), bases[i],
                               /*alignment=*/1),
          type));
  }
  KernelStep step =
      emitKernelStep(source.function, inputs, lanes, hardware, outer, body);
  emitStores(step.outputs, loop.getInductionVar(), bypassCache);
  func::ReturnOp::create(outer, accumulateFailures(loop, step.failures));
  return SymbolRefAttr::get(kernel);
}

namespace {

struct GenerateCPUKernelsPass
    : subfloor::impl::GenerateCPUKernelsPassBase<GenerateCPUKernelsPass> {
  using GenerateCPUKernelsPassBase::GenerateCPUKernelsPassBase;

  void runOnOperation() override {
    auto machine = createTargetMachine(triple, cpu);
    if (!machine) {
      emitError(getOperation().getLoc(), llvm::toString(machine.takeError()));
      return signalPassFailure();
    }
    unsigned vectorBytes = getVectorBytes(**machine);
    Hardware hardware =
        vectorBytes == 64 ? Hardware::AVX512 : Hardware::Generic;
    auto generate = [&](KernelSource &source, unsigned,
                        const std::string &name) {
      unsigned lanes = chooseLanes(source, vectorBytes);
      auto build = [&](bool isUniform) {
        return KernelBuilder(source, lanes, hardware)
            .build(isUniform ? name + "_uniform" : name, isUniform);
      };
      return GeneratedKernel{build(false), /*wide=*/{},
                             source.hasDivisor() ? build(true) : nullptr,
                             lanes};
    };
    generateKernels(getOperation(), /*byRank=*/false, generate);
  }
};

} // namespace
