//===- GenerateCPUKernels.cpp - Loops over vectors ------------------------===//
//
// A kernel is two loops, over rows and over the whole vectors in a row, as
// `runtime::HostKernel` describes. Other layouts, tails and threads are the
// runtime's business.
//
//===----------------------------------------------------------------------===//

#include "../KernelBody.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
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
/// compile, but a step of less than a cache line pays too much for the loop.
static unsigned chooseLanes(exec::KernelOp kernel, unsigned vectorBytes) {
  auto [narrowest, widest] = KernelOperands(kernel).getElementSizes();
  auto divisions = kernel.getRegion().getOps<exec::DivModOp>();
  for (exec::DivModOp division : divisions)
    narrowest =
        std::min(narrowest, getElementBytes(division.getLhs().getType()));
  unsigned lanes =
      std::max({8U, unsigned{runtime::kCacheLine} / widest,
                std::min(vectorBytes / narrowest, 4 * vectorBytes / widest)});
  // A formula is a chain of steps that wait for each other. With AVX-512's 32
  // registers two such chains can overlap, unless that takes long to compile.
  // With AVX2's 16, that pays only for the long chains of 64-bit integers.
  size_t numOps = kernel.getBody()->getOperations().size();
  bool isFormula =
      (numOps > 8 || llvm::hasNItemsOrMore(divisions, 2)) && numOps < 128;
  bool overlaps = vectorBytes == 64 || (vectorBytes == 32 && widest == 8);
  return isFormula && overlaps ? 2 * lanes : lanes;
}

/// LLVM truncates each register by itself and then joins the halves, where one
/// shuffle of AVX-512 picks the low parts from two registers at once.
static void truncateByShuffle(arith::TruncIOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Expr wide(builder, op.getIn());
  unsigned width = Expr(builder, op).getWidth();
  if (!wide.isVector() || width < 8 || !llvm::isPowerOf2_32(width) ||
      !llvm::isPowerOf2_32(wide.getWidth()))
    return;
  SmallVector<int64_t> lowParts;
  for (unsigned lane = 0; lane < wide.getLanes(); ++lane)
    lowParts.push_back(lane * wide.getWidth() / width);
  Value parts = wide.regroup(width);
  op.replaceAllUsesWith(
      Value(wide.make<vector::ShuffleOp>(parts, parts, lowParts)));
  op.erase();
}

namespace {

/// The variants differ in where they read a `Divisor`. If that is outside the
/// inner loop, `subfloor-expand-division` prepares the divisor there too.
enum class Variant {
  /// In each step.
  General,
  /// One element for each row.
  Uniform,
  /// The rows are the inner loop, and share one vector.
  Columnwise,
};

class KernelBuilder {
public:
  KernelBuilder(exec::KernelOp kernel, Variant variant, unsigned lanes,
                DivisionTarget target)
      : kernel(kernel), operands(kernel), variant(variant), lanes(lanes),
        target(target), entry(kernel.getLoc(), kernel), outer(entry),
        inner(entry),
        pointerType(LLVM::LLVMPointerType::get(entry.getContext())) {}

  SymbolRefAttr build(const Twine &name);

private:
  /// The fields of a `runtime::HostOperand`.
  struct Matrix {
    Value data, columnStride, rowStride;
  };

  void loadMatrices(Value array);
  void createLoops(Value columns, Value rows);
  Value advance(ImplicitLocOpBuilder &builder, Value address, Value stride,
                Value count);
  Value getOuterAddress(unsigned operand);
  Value getAddress(unsigned operand);
  void prefetch(unsigned operand, Value address);
  Value loadInput(unsigned operand);
  void storeOutput(unsigned operand, Value output, Value bypassMask);
  Value summarizeCheck(exec::RequireOp check, Value condition);

  exec::KernelOp kernel;
  KernelOperands operands;
  Variant variant;
  unsigned lanes;
  DivisionTarget target;
  /// These emit before the loops, in the outer loop, and in the inner one.
  ImplicitLocOpBuilder entry, outer, inner;
  Type pointerType;
  SmallVector<Matrix> matrices;
  SmallVector<scf::ForOp, 2> loops;
};

} // namespace

void KernelBuilder::loadMatrices(Value array) {
  Type word = entry.getI64Type();
  auto type = LLVM::LLVMStructType::getLiteral(entry.getContext(),
                                               {pointerType, word, word});
  for (int32_t i : llvm::seq<int32_t>(operands.types.size())) {
    auto load = [&](int32_t field) -> Value {
      return LLVM::LoadOp::create(
          entry, type.getBody()[field],
          LLVM::GEPOp::create(entry, pointerType, type, array,
                              ArrayRef<LLVM::GEPArg>{i, field}));
    };
    Value columnStride =
        static_cast<unsigned>(i) < operands.numInputs
            ? load(1)
            : arith::ConstantIntOp::create(entry, word,
                                           getElementBytes(operands.types[i]));
    matrices.push_back({load(0), columnStride, load(2)});
  }
}

void KernelBuilder::createLoops(Value columns, Value rows) {
  Expr zero = Expr(entry, rows).like(0);
  Value ends[] = {rows, columns}, steps[] = {zero.like(1), zero.like(lanes)};
  unsigned first = variant == Variant::Columnwise;
  loops.push_back(scf::ForOp::create(entry, zero, ends[first], steps[first]));
  outer.setInsertionPointToStart(loops[0].getBody());
  loops.push_back(scf::ForOp::create(outer, zero, ends[!first], steps[!first]));
  entry.setInsertionPoint(loops[0]);
  outer.setInsertionPoint(loops[1]);
  inner.setInsertionPointToStart(loops[1].getBody());
}

Value KernelBuilder::advance(ImplicitLocOpBuilder &builder, Value address,
                             Value stride, Value count) {
  return LLVM::GEPOp::create(
      builder, pointerType, builder.getI8Type(), address,
      ValueRange{Expr(builder, count) * Expr(builder, stride)});
}

/// Where the inner loop starts.
Value KernelBuilder::getOuterAddress(unsigned operand) {
  auto [data, columnStride, rowStride] = matrices[operand];
  return advance(outer, data,
                 variant == Variant::Columnwise ? columnStride : rowStride,
                 loops[0].getInductionVar());
}

Value KernelBuilder::getAddress(unsigned operand) {
  auto [data, columnStride, rowStride] = matrices[operand];
  return advance(inner, getOuterAddress(operand),
                 variant == Variant::Columnwise ? rowStride : columnStride,
                 loops[1].getInductionVar());
}

/// The CPU's own prefetcher falls behind a loop that has work to do.
void KernelBuilder::prefetch(unsigned operand, Value address) {
  constexpr unsigned kPrefetchBytes = 4096;
  unsigned bytes = getElementBytes(operands.types[operand]);
  Expr stride(entry, matrices[operand].columnStride);
  Value ahead =
      advance(inner, address, stride, stride.like(kPrefetchBytes / bytes));
  for (unsigned line = 0; line < lanes * bytes; line += runtime::kCacheLine)
    LLVM::Prefetch::create(
        inner,
        LLVM::GEPOp::create(inner, pointerType, inner.getI8Type(), ahead,
                            LLVM::GEPArg(static_cast<int32_t>(line))),
        /*rw=*/0, /*hint=*/3, /*cache=*/1);
}

Value KernelBuilder::loadInput(unsigned operand) {
  Type type = operands.types[operand];
  auto load = [&](ImplicitLocOpBuilder &builder, Value address,
                  unsigned count) -> Value {
    return LLVM::LoadOp::create(builder, getStorageType(type, count), address,
                                /*alignment=*/1);
  };
  if (!operands.isArray(operand))
    return scalarFromStorage(entry, load(entry, matrices[operand].data, 1),
                             type);
  bool isDivisor = operands.kinds[operand] == exec::InputKind::Divisor;
  if (isDivisor && variant == Variant::Uniform)
    return scalarFromStorage(outer, load(outer, getOuterAddress(operand), 1),
                             type);
  if (isDivisor && variant == Variant::Columnwise)
    return fromStorage(outer, load(outer, getOuterAddress(operand), lanes),
                       type);
  Value address = getAddress(operand);
  if (variant != Variant::Columnwise)
    prefetch(operand, address);
  return fromStorage(inner, load(inner, address, lanes), type);
}

void KernelBuilder::storeOutput(unsigned operand, Value output,
                                Value bypassMask) {
  Value address = getAddress(operand);
  auto store = [&](bool bypass) {
    unsigned stepBytes = lanes * getElementBytes(operands.types[operand]);
    LLVM::StoreOp::create(inner, output, address,
                          bypass ? runtime::getBypassAlignment(stepBytes) : 1,
                          /*isVolatile=*/false, /*isNonTemporal=*/bypass);
  };
  if (variant == Variant::Columnwise)
    return store(/*bypass=*/false);
  auto branch =
      scf::IfOp::create(inner, (Expr(inner, bypassMask) & 1 << operand) != 0,
                        /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(inner);
  for (bool bypass : {true, false}) {
    inner.setInsertionPointToStart(bypass ? branch.thenBlock()
                                          : branch.elseBlock());
    store(bypass);
  }
}

/// Carries `condition` through the loops around it by one instruction. A lane
/// of the result is zero if it ever failed.
Value KernelBuilder::summarizeCheck(exec::RequireOp check, Value condition) {
  size_t depth = llvm::count_if(loops, [&](scf::ForOp loop) {
    return !loop.isDefinedOutsideOfLoop(condition);
  });
  if (depth == 0)
    return condition;

  // Without an unsigned minimum of that width, this carries a mask. LLVM keeps
  // a mask as wide as the operands of its comparison only if it is extended in
  // the same block.
  inner.setInsertionPointAfterValue(condition);
  Expr next(inner, condition);
  unsigned width = next.getWidth();
  bool takesMinimum = width > 1 && (width < 64 || target.hasAVX512());
  if (!takesMinimum)
    next = (next != 0).resize(check.getType().getIntOrFloatBitWidth(),
                              /*isSigned=*/true);
  entry.setInsertionPoint(loops[0]);
  IRRewriter rewriter(entry);
  SmallVector<scf::ForOp> carrying = replaceLoopNestWithNewYields(
      rewriter, MutableArrayRef(loops).take_front(depth),
      Value(Expr(entry, next).like(-1)),
      [&](OpBuilder &, Location, ArrayRef<BlockArgument> carries) {
        inner.setInsertionPointAfterValue(next);
        Expr carry(inner, carries.front());
        return SmallVector<Value>{
            takesMinimum ? carry.apply<arith::MinUIOp>(next) : carry & next};
      },
      /*replaceIterOperandsUsesInLoop=*/false);
  llvm::copy(carrying, loops.begin());
  return loops[0].getResults().back();
}

SymbolRefAttr KernelBuilder::build(const Twine &name) {
  Type i32 = entry.getI32Type(), i64 = entry.getI64Type();
  auto function = LLVM::LLVMFuncOp::create(
      entry, name.str(),
      LLVM::LLVMFunctionType::get(i32, {pointerType, i64, i64, i32}),
      LLVM::Linkage::Internal);
  function.setPassthroughAttr(entry.getStrArrayAttr(kVectorCodeAttribute));
  exec::ExecDialect::CpuAttrHelper cpu(entry.getContext());
  if (cpu.isAttrPresent(kernel))
    cpu.setAttr(function, cpu.getAttr(kernel));
  entry.setInsertionPointToStart(function.addEntryBlock(entry));
  loadMatrices(function.getArgument(0));
  createLoops(function.getArgument(1), function.getArgument(2));

  SmallVector<Value> inputs;
  for (unsigned i = 0; i < operands.numInputs; ++i)
    inputs.push_back(loadInput(i));
  KernelStep step =
      emitKernelStep(kernel, inputs, lanes,
                     variant == Variant::Uniform ? outer : entry, inner);
  for (auto [i, output] : llvm::enumerate(step.outputs))
    storeOutput(operands.numInputs + i, output, function.getArgument(3));

  // The first check that failed decides, so it is selected last.
  Expr status(entry, arith::ConstantIntOp::create(entry, 0, 32));
  auto checks = llvm::to_vector(kernel.getRegion().getOps<exec::RequireOp>());
  for (size_t i = checks.size(); i > 0; --i) {
    Value summary = summarizeCheck(checks[i - 1], step.conditions[i - 1]);
    entry.setInsertionPointToEnd(loops[0]->getBlock());
    status = isAnyZero({entry, summary}).select(status.like(i), status);
  }
  entry.setInsertionPointToEnd(loops[0]->getBlock());
  LLVM::ReturnOp::create(entry, status);
  // This comes last, as it erases ops that `step` may point to.
  if (target.hasAVX512())
    function.walk(truncateByShuffle);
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
      auto build = [&](Variant variant, StringRef suffix) {
        return KernelBuilder(kernel, variant, lanes, own).build(name + suffix);
      };
      GeneratedCode code = {};
      code.lanes = lanes;
      code.general = build(Variant::General, "");
      if (KernelOperands(kernel).hasDivisor()) {
        code.uniform = build(Variant::Uniform, "_uniform");
        code.columnwise = build(Variant::Columnwise, "_columnwise");
      }
      return code;
    };
    generateKernels(getOperation(), /*onDevice=*/false, generate);
  }
};

} // namespace
