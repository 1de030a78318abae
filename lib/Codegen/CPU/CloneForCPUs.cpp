//===- CloneForCPUs.cpp - A version of hot code for each CPU --------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "subfloor/Codegen/Passes.h"
#include "subfloor/Codegen/TargetMachine.h"
#include "subfloor/Exec/ExecOps.h"

namespace subfloor {
#define GEN_PASS_DEF_CLONEFORCPUSPASS
#include "subfloor/Codegen/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Whether `function` loops over elements itself, and not only in kernels.
static bool loopsOverElements(Operation *function) {
  auto visit = [](Operation *op) {
    bool handlesElements =
        isa<memref::LoadOp, memref::StoreOp>(op) ||
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>);
    return isa<linalg::LinalgOp>(op) ||
                   (handlesElements &&
                    op->getParentOfType<LoopLikeOpInterface>())
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return function->walk(visit).wasInterrupted();
}

/// How a call passes a vector depends on the CPU, and the callee has no
/// versions.
static bool passesVectors(Operation *function) {
  auto visit = [](func::CallOp call) {
    return call.getCalleeType().walk(
        [](VectorType) { return WalkResult::interrupt(); });
  };
  return function->walk(visit).wasInterrupted();
}

static bool divides(Operation *root) {
  return root->walk([](exec::DivModOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

namespace {

struct CloneForCPUsPass
    : subfloor::impl::CloneForCPUsPassBase<CloneForCPUsPass> {
  using CloneForCPUsPassBase::CloneForCPUsPassBase;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    ArrayRef<CPULevel> levels = getPortableLevels(triple);
    if (levels.size() == 1 || !module.getOps<exec::VersionsOp>().empty())
      return;

    SymbolTable symbols(module);
    SetVector<Operation *> originals;
    for (auto kernel : module.getOps<exec::KernelOp>())
      if (!kernel.getOnDevice() && !kernel.getCode())
        originals.insert(kernel);
    for (auto entry : module.getOps<exec::EntryOp>())
      if (auto body = symbols.lookup<func::FuncOp>(entry.getBody());
          body && loopsOverElements(body) && !passesVectors(body))
        originals.insert(body);

    exec::ExecDialect::CpuAttrHelper cpu(&getContext());
    for (Operation *original : originals) {
      OpBuilder builder(original);
      SmallVector<Attribute> names = {SymbolRefAttr::get(original)};
      Operation *latest = original;
      for (const CPULevel &level : levels.drop_front()) {
        if (!level.onlyDividesFaster || divides(original)) {
          Block::iterator place = std::next(latest->getIterator());
          latest = original->clone();
          SymbolTable::setSymbolName(
              latest,
              (SymbolTable::getSymbolName(original).strref() + "." + level.cpu)
                  .str());
          cpu.setAttr(latest, builder.getStringAttr(level.cpu));
          symbols.insert(latest, place);
        }
        names.push_back(SymbolRefAttr::get(latest));
      }
      builder.setInsertionPointAfter(latest);
      exec::VersionsOp::create(builder, original->getLoc(),
                               builder.getArrayAttr(names));
    }
    useCheckersOfSameLevel(module, symbols);
  }

  /// A clone starts out with the checker of its original.
  static void useCheckersOfSameLevel(ModuleOp module, SymbolTable &symbols) {
    DenseMap<Attribute, ArrayAttr> versionsOf;
    for (auto versions : module.getOps<exec::VersionsOp>())
      versionsOf[versions.getNames()[0]] = versions.getNames();
    for (auto versions : module.getOps<exec::VersionsOp>()) {
      ArrayAttr names = versions.getNames();
      for (unsigned level = 1; level < names.size(); ++level) {
        auto kernel = symbols.lookup<exec::KernelOp>(
            cast<FlatSymbolRefAttr>(names[level]).getAttr());
        if (!kernel || names[level] == names[level - 1])
          continue;
        if (ArrayAttr checkers = versionsOf.lookup(kernel.getCheckerAttr()))
          kernel.setCheckerAttr(cast<FlatSymbolRefAttr>(checkers[level]));
      }
    }
  }
};

} // namespace
