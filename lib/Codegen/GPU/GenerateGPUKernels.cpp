//===- GenerateGPUKernels.cpp - A few steps for each thread ---------------===//

#include "ThreadOperands.h"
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

static gpu::GPUFuncOp buildKernel(gpu::GPUModuleOp module,
                                  exec::KernelOp kernel,
                                  const std::string &name, unsigned wideLanes,
                                  ThreadStep variant) {
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(kernel.getLoc(), module.getBody());
  auto function =
      gpu::GPUFuncOp::create(builder, name, builder.getFunctionType({}, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                    builder.getUnitAttr());
  function.setKnownBlockSize(
      ArrayRef<int32_t>{runtime::kThreadsPerBlock, 1, 1});
  builder.setInsertionPointToStart(&function.front());
  builder.setInsertionPoint(gpu::ReturnOp::create(builder));

  ThreadOperands operands(builder, function, kernel, wideLanes, variant);
  for (const ThreadOperands::Step &step : operands.readSteps()) {
    KernelStep results = emitKernelStep(kernel, step.inputs,
                                        operands.getLanes(), builder, builder);
    for (auto [index, output] : llvm::enumerate(results.outputs))
      operands.write(step, index, output);
    for (auto [index, condition] : llvm::enumerate(results.conditions)) {
      auto report =
          scf::IfOp::create(builder, isAnyZeroByWords({builder, condition}));
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPointToStart(report.thenBlock());
      operands.reportFailure(index);
    }
  }
  return function;
}

/// The names of the kernels that may be run on more than one loop. A checker is
/// not among them, as it loops only over what it checks.
static DenseSet<StringRef> findKernelsWithRows(ModuleOp module) {
  DenseSet<StringRef> names;
  for (auto entry : module.getOps<exec::EntryOp>())
    names.insert(entry.getBody());
  module.walk([&](exec::LaunchOp launch) {
    if (launch.getSizes().size() > 1)
      names.insert(launch.getKernel());
  });
  return names;
}

namespace {

struct GenerateGPUKernelsPass
    : subfloor::impl::GenerateGPUKernelsPassBase<GenerateGPUKernelsPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module;
    DenseSet<StringRef> haveRows = findKernelsWithRows(getOperation());
    auto generate = [&](exec::KernelOp kernel, const std::string &name) {
      if (!module) {
        OpBuilder builder(kernel);
        module = gpu::GPUModuleOp::create(builder, getOperation().getLoc(),
                                          "__subfloor_kernels");
      }
      KernelOperands operands(kernel);
      unsigned lanes =
          runtime::kWideAlignment / operands.getElementSizes().first;
      auto build = [&](ThreadStep variant, const char *suffix) {
        auto function =
            buildKernel(module, kernel, name + suffix, lanes, variant);
        return SymbolRefAttr::get(
            module.getSymNameAttr(),
            FlatSymbolRefAttr::get(function.getNameAttr()));
      };
      SymbolRefAttr narrow = build(ThreadStep::Narrow, "");
      GeneratedCode code{lanes, build(ThreadStep::Wide, "_wide"),
                         operands.hasDivisor()
                             ? build(ThreadStep::Uniform, "_uniform")
                             : nullptr,
                         narrow};
      bool readsArray =
          llvm::any_of(llvm::seq(operands.numInputs),
                       [&](unsigned input) { return operands.isArray(input); });
      if (readsArray && haveRows.contains(kernel.getSymName())) {
        code.gathering = build(ThreadStep::Gathering, "_gathering");
        code.transposing = build(ThreadStep::Transposing, "_transposing");
      }
      return code;
    };
    generateKernels(getOperation(), /*onDevice=*/true, generate);
  }
};

} // namespace
