//===- Variables.cpp - Which variables SSA values cannot stand for --------===//
//
// A ProgramDesc assigns to names, from any block. PIR looks like SSA, but an
// op whose name ends in `_` overwrites its operands, and with them every value
// that shares their memory. Where in doubt, a variable is mutable.
//
//===----------------------------------------------------------------------===//

#include "Graph.h"
#include "subfloor/Dialect/Paddle/PaddleDialect.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;

/// The operands that `op` may overwrite.
static ArrayRef<VariableId> getOverwritten(const GraphOp &op) {
  ArrayRef inputs(op.inputs);
  if (!StringRef(op.name).ends_with("_"))
    return {};
  if (StringRef(op.name).ends_with("batch_norm_") && inputs.size() > 2)
    return inputs.slice(1, 2); // The running mean and variance.
  if (op.name == "assign_out_" && inputs.size() == 2)
    return inputs.take_back();
  if (op.name == "array_write_")
    return inputs.take_front();
  return inputs;
}

/// The operands whose memory the results of `op` may share.
static ArrayRef<VariableId> getShared(const GraphOp &op) {
  static constexpr StringLiteral kViews[] = {
      "as_complex", "as_real", "as_strided", "flatten",    "reshape",
      "share_data", "squeeze", "unsqueeze",  "view_dtype", "view_shape"};
  if (!op.blocks.empty() || StringRef(op.name).starts_with("builtin."))
    return op.inputs;
  if (llvm::is_contained(kViews, op.name))
    return ArrayRef(op.inputs).take_front();
  return getOverwritten(op);
}

/// Whether `inPlaceOp` is sure to leave the shapes of its operands alone.
static bool keepsShapes(const GraphOp &inPlaceOp) {
  static constexpr StringLiteral kOps[] = {
      "array_write_",    "batch_norm_",
      "increment_",      "index_put_",
      "put_along_axis_", "relu_",
      "scale_",          "scatter_",
      "set_value_",      "set_value_with_tensor_",
      "sync_batch_norm_"};
  return llvm::is_contained(kOps, inPlaceOp.name);
}

namespace {
class Analysis {
public:
  explicit Analysis(Graph &graph)
      : graph(graph), lives(graph.variables.size()),
        memory(graph.variables.size()) {}

  void run();

private:
  struct Life {
    /// The block of the first write, and how deep it lies.
    const GraphBlock *home = nullptr;
    unsigned depth = 0;
    unsigned firstWrite = 0;
    /// The time of the last op of `home` that reads it, if only in its blocks.
    unsigned lastReader = 0;
  };
  struct OpenBlock {
    const GraphBlock *block;
    /// The time of the op that is being visited in it.
    unsigned op;
  };

  unsigned tick();
  void bindIfExternal(VariableId id);
  void read(VariableId id);
  void write(VariableId id);
  void share(const GraphOp &op);
  void visit(const GraphBlock &block);
  bool keepsType(const GraphOp &inPlaceOp) const;
  void markOverwritten();

  Graph &graph;
  std::vector<Life> lives;
  /// The variables of a class may share their memory.
  llvm::IntEqClasses memory;
  SmallVector<OpenBlock> open;
  /// For each time, when the op that began then ended.
  std::vector<unsigned> ends = {0};
  std::vector<std::pair<unsigned, const GraphOp *>> inPlaceOps;
};
} // namespace

unsigned Analysis::tick() {
  ends.push_back(ends.size());
  return ends.back();
}

void Analysis::bindIfExternal(VariableId id) {
  if (lives[id].home || !graph.variables[id].isExternal)
    return;
  graph.body.arguments.push_back(id);
  lives[id].home = &graph.body;
  ++graph.variables[id].numWrites;
}

void Analysis::read(VariableId id) {
  bindIfExternal(id);
  Life &life = lives[id];
  if (life.depth < open.size() && open[life.depth].block == life.home)
    life.lastReader = open[life.depth].op;
  else
    graph.variables[id].isMutable = true;
}

void Analysis::write(VariableId id) {
  // A nested write may not happen, so the value from outside may be needed.
  if (open.size() > 1)
    bindIfExternal(id);
  Life &life = lives[id];
  if (!life.home)
    life = {open.back().block, unsigned(open.size() - 1), ends.back()};
  graph.variables[id].isMutable |= life.home != open.back().block;
  ++graph.variables[id].numWrites;
}

void Analysis::share(const GraphOp &op) {
  SmallVector<VariableId> ids(getShared(op));
  if (ids.empty())
    return;
  llvm::append_range(ids, op.outputs);
  for (const GraphBlock &block : op.blocks) {
    llvm::append_range(ids, block.arguments);
    if (!block.ops.empty() && block.ops.back().name == "cf.yield")
      llvm::append_range(ids, block.ops.back().inputs);
  }
  llvm::erase(ids, kAbsent);
  for (VariableId id : ids)
    memory.join(ids.front(), id);
}

void Analysis::visit(const GraphBlock &block) {
  open.push_back({&block, 0});
  for (VariableId id : block.arguments)
    write(id);
  for (const GraphOp &op : block.ops) {
    unsigned start = open.back().op = tick();
    for (VariableId id : op.inputs)
      if (id != kAbsent)
        read(id);
    for (const GraphBlock &nested : op.blocks)
      visit(nested);
    if (!op.blocks.empty()) {
      unsigned end = tick();
      ends[start] = end;
    }
    for (VariableId id : op.outputs)
      write(id);
    share(op);
    if (!getOverwritten(op).empty())
      inPlaceOps.emplace_back(start, &op);
  }
  open.pop_back();
}

/// False for the likes of `reshape_` and `cast_`.
bool Analysis::keepsType(const GraphOp &inPlaceOp) const {
  VariableId target = getOverwritten(inPlaceOp).front();
  return target == kAbsent ||
         llvm::any_of(inPlaceOp.outputs, [&](VariableId id) {
           return eraseExtents(graph.variables[id].type) ==
                  eraseExtents(graph.variables[target].type);
         });
}

/// Marks the variables whose memory is overwritten while they are still read.
void Analysis::markOverwritten() {
  struct Memory {
    SmallVector<unsigned, 1> writeTimes;
    bool changesType = false;
    bool changesShape = false;
    bool isMutable = false;
  };
  memory.compress();
  std::vector<Memory> classes(memory.getNumClasses());
  for (auto [time, op] : inPlaceOps) {
    bool changesType = !keepsType(*op);
    for (VariableId id : getOverwritten(*op)) {
      if (id == kAbsent)
        continue;
      Memory &shared = classes[memory[id]];
      shared.writeTimes.push_back(time);
      shared.changesType |= changesType;
      shared.changesShape |= !keepsShapes(*op);
    }
  }

  for (Memory &shared : classes)
    llvm::sort(shared.writeTimes);
  for (auto [id, variable, life] : llvm::enumerate(graph.variables, lives)) {
    Memory &shared = classes[memory[id]];
    auto *next = llvm::upper_bound(shared.writeTimes, life.firstWrite);
    if (next != shared.writeTimes.end() && *next < ends[life.lastReader])
      variable.isMutable = shared.isMutable = true;
    variable.isResizedInPlace |= shared.changesShape;
    variable.mutableType =
        shared.changesType
            ? getOpaqueType(variable.type.getContext(), "unknown")
            : eraseExtents(variable.type);
  }
  // A write that can be seen goes through a variable, so it is never dropped.
  for (auto [time, op] : inPlaceOps)
    for (VariableId id : getOverwritten(*op))
      if (id != kAbsent)
        graph.variables[id].isMutable |= classes[memory[id]].isMutable;
}

void Analysis::run() {
  visit(graph.body);
  markOverwritten();
}

void paddle::analyzeVariables(Graph &graph) { Analysis(graph).run(); }
