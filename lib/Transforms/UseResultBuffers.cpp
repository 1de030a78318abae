//===- UseResultBuffers.cpp - Writing to the caller's buffers -------------===//
//
// This pass only says which memory becomes which result. Whether a buffer of
// the caller's may really be written is for lib/Runtime/Results.cpp to decide.
//
//===----------------------------------------------------------------------===//

#include "Placement.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"
#include "subfloor/Transforms/Passes.h"

namespace subfloor {
#define GEN_PASS_DEF_USERESULTBUFFERSPASS
#include "subfloor/Transforms/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Gives `kernel` a checker: a copy of only what its checks need.
static void addChecker(exec::KernelOp kernel, SymbolTable &symbols) {
  if (kernel.getChecker() || kernel.getCode() || kernel.getNumChecks() == 0)
    return;
  exec::KernelOp checker = kernel.clone();
  Block &body = *checker.getBody();
  auto yield = cast<exec::YieldOp>(body.getTerminator());
  yield.getOutputsMutable().clear();
  for (auto check : body.getOps<exec::RequireOp>())
    yield.getKeptMutable().append(check.getResult());
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (op.use_empty() && &op != yield)
      op.erase();

  SmallVector<int32_t> inputs;
  SmallVector<exec::InputKind> kinds;
  for (auto [index, kind] : llvm::enumerate(kernel.getInputKinds())) {
    if (body.getArgument(index).use_empty())
      continue;
    inputs.push_back(index);
    kinds.push_back(kind);
  }
  body.eraseArguments([](BlockArgument input) { return input.use_empty(); });
  Builder builder(kernel);
  checker.setFunctionType(builder.getFunctionType(body.getArgumentTypes(), {}));
  checker.setInputsAttr(builder.getAttr<exec::InputsAttr>(kinds));
  checker.setSymName((kernel.getSymName() + "_checker").str());
  kernel.setChecker(symbols.insert(checker, kernel->getIterator()));
  kernel.setCheckedInputs(inputs);
}

/// The result that `output` of a launch becomes, if nothing else uses its
/// memory. Adds the ops that handle that memory to `handlers`.
static std::optional<int32_t> findOnlyResult(OpOperand &output,
                                             SetVector<Operation *> &handlers) {
  auto alloc = output.get().getDefiningOp<exec::AllocOp>();
  if (!alloc || alloc->getBlock() != output.getOwner()->getBlock())
    return std::nullopt;
  SmallVector<int32_t, 1> indices;
  size_t first = handlers.size();
  handlers.insert(alloc);
  for (size_t i = first; i < handlers.size(); ++i) {
    for (OpOperand &use : handlers[i]->getUses()) {
      Operation *user = use.getOwner();
      if (auto result = dyn_cast<exec::ResultOp>(user))
        indices.push_back(result.getIndex());
      if (isa<exec::ResultOp, memref::CastOp, memref::DeallocOp>(user))
        handlers.insert(user);
      else if (&use != &output)
        return std::nullopt;
    }
  }
  return indices.size() == 1 ? std::optional(indices.front()) : std::nullopt;
}

/// Lets the last launch of an entry write its results, if they are just the
/// launch's outputs and nothing that could fail or read an argument follows.
static exec::LaunchOp launchIntoResults(func::FuncOp function,
                                        exec::EntryOp entry) {
  auto launches = function.front().getOps<exec::LaunchOp>();
  if (launches.empty())
    return nullptr;
  exec::LaunchOp launch = llvm::to_vector(launches).back();
  SetVector<Operation *> handlers;
  SmallVector<int32_t> indices;
  ArrayRef<Attribute> maps = launch.getMaps().getValue();
  Place place = entry.getUsesDevice() ? Place::GPU : Place::CPU;
  for (auto [output, map] :
       llvm::zip_equal(launch.getOutputsMutable(),
                       maps.take_back(launch.getOutputs().size()))) {
    std::optional<int32_t> index = findOnlyResult(output, handlers);
    if (!index || !cast<AffineMapAttr>(map).isIdentity() ||
        getResultPlace(entry, *index) != place)
      return nullptr;
    indices.push_back(*index);
  }
  if (indices.empty() || indices.size() != entry.getResultPorts().size())
    return nullptr;
  for (Operation *next = launch->getNextNode(); next;
       next = next->getNextNode())
    if (!handlers.contains(next) &&
        !isa<memref::DeallocOp, func::ReturnOp>(next))
      return nullptr;

  launch.getOutputsMutable().clear();
  launch.setResultIndices(indices);
  launch.setMapsAttr(
      ArrayAttr::get(launch.getContext(), maps.drop_back(indices.size())));
  for (Operation *op : llvm::reverse(handlers))
    op->erase();
  return launch;
}

namespace {

struct UseResultBuffersPass
    : subfloor::impl::UseResultBuffersPassBase<UseResultBuffersPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    forEachFunction(getOperation(), [&](func::FuncOp function,
                                        exec::EntryOp entry) {
      if (!entry)
        return;
      if (exec::LaunchOp launch = launchIntoResults(function, entry))
        addChecker(symbols.lookup<exec::KernelOp>(launch.getKernel()), symbols);
      for (auto [alloc, index] : findResultAllocations(function, entry))
        alloc.setForResult(index);
    });
    for (auto entry : getOperation().getOps<exec::EntryOp>())
      if (auto kernel = symbols.lookup<exec::KernelOp>(entry.getBody()))
        addChecker(kernel, symbols);
  }
};

} // namespace
