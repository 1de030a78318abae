//===- MergeKernels.cpp - One loop for related elementwise ops ------------===//
//
// Upstream fuses a producer into one consumer. This goes through a block once,
// and gathers related ops into groups. A group stays open until an op outside
// it uses one of its results. So all its members can move down to the last one.
//
//===----------------------------------------------------------------------===//

#include "MergeKernels.h"

#include "KernelEligibility.h"
#include "Upstream/FaultyRewrites.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "subfloor/Runtime/ABI.h"

using namespace mlir;
using namespace subfloor;
using linalg::GenericOp;

/// Far beyond this, LLVM takes more than linear time over one loop.
constexpr size_t kMaxMergedOps = 400;

namespace {

/// Ops over the same loops. Each stands after the members that it uses.
using Group = SetVector<Operation *>;
/// A tensor or scalar, and how it is indexed.
using Read = std::pair<Value, AffineMap>;

/// What the op that replaces a group takes and gives.
struct Boundary {
  explicit Boundary(const Group &group);

  SetVector<Read> inputs;
  SetVector<Value> captures;
  SmallVector<OpResult> outputs;
  size_t numOps = 0;
};

class BlockMerger {
public:
  bool run(Block &block);

private:
  void add(GenericOp op);
  void closeProducer(Value value);
  void close(size_t index);

  /// In the order in which they last grew.
  SmallVector<Group> open;
  bool hasMerged = false;
};

} // namespace

static Read getRead(GenericOp op, OpOperand *operand) {
  return {operand->get(), op.getMatchingIndexingMap(operand)};
}

Boundary::Boundary(const Group &group) {
  for (Operation *member : group) {
    auto op = cast<GenericOp>(member);
    for (OpOperand *operand : getReadOperands(op))
      if (!group.contains(operand->get().getDefiningOp()))
        inputs.insert(getRead(op, operand));
    captures.insert_range(getCaptures(op));
    for (OpResult result : op->getResults())
      if (!llvm::all_of(result.getUsers(),
                        [&](Operation *user) { return group.contains(user); }))
        outputs.push_back(result);
    numOps += op.getBody()->getOperations().size() - 1;
  }
}

static bool canBeMember(GenericOp op) {
  return op.hasPureTensorSemantics() && canBeKernel(op) &&
         llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
           return op.getMatchingIndexingMap(&init).isIdentity();
         });
}

/// Whether `op` has the loops of `group`, because it reads a whole tensor that
/// the group writes or reads in the same order. Unequal extents have been made
/// errors by now (R6).
static bool isRelated(GenericOp op, const Group &group) {
  return llvm::any_of(getReadOperands(op), [&](OpOperand *operand) {
    Read read = getRead(op, operand);
    if (!read.second.isPermutation() || !isa<TensorType>(read.first.getType()))
      return false;
    return group.contains(read.first.getDefiningOp()) ||
           llvm::any_of(read.first.getUses(), [&](OpOperand &use) {
             return group.contains(use.getOwner()) &&
                    getRead(cast<GenericOp>(use.getOwner()), &use) == read;
           });
  });
}

static bool fitsOneKernel(const Group &group) {
  Boundary boundary(group);
  // Static extents that differ are an error at run time, but invalid in one op.
  return boundary.numOps <= kMaxMergedOps &&
         boundary.inputs.size() + boundary.captures.size() +
                 boundary.outputs.size() <=
             runtime::kMaxOperands &&
         !hasUnequalExtents(group.getArrayRef());
}

/// Follows `result` back to a tensor of its shape from outside the group.
static Value findInit(Value result, const Group &group) {
  while (group.contains(result.getDefiningOp()))
    result = result.getDefiningOp<GenericOp>()
                 .getTiedOpOperand(cast<OpResult>(result))
                 ->get();
  return result;
}

static void replaceByOneOp(const Group &group) {
  Boundary boundary(group);
  auto last = cast<GenericOp>(group.back());
  SmallVector<Value> inputs, inits;
  SmallVector<AffineMap> maps;
  for (auto [input, map] : boundary.inputs) {
    inputs.push_back(input);
    maps.push_back(map);
  }
  OpBuilder builder(last);
  for (Value output : boundary.outputs) {
    inits.push_back(findInit(output, group));
    maps.push_back(builder.getMultiDimIdentityMap(last.getNumLoops()));
  }

  auto emitBody = [&](OpBuilder &body, Location loc, ValueRange arguments) {
    // The element that stands for each read, from outside or of a member.
    DenseMap<Read, Value> elements;
    for (auto [read, argument] : llvm::zip(boundary.inputs, arguments))
      elements[read] = argument;
    for (Operation *member : group) {
      auto op = cast<GenericOp>(member);
      IRMapping mapping;
      for (OpOperand *operand : getReadOperands(op))
        mapping.map(op.getMatchingBlockArgument(operand),
                    elements.at(getRead(op, operand)));
      for (Operation &nested : op.getBody()->without_terminator())
        body.clone(nested, mapping);
      for (auto [result, element] : llvm::zip_equal(
               op.getResults(), op.getBody()->getTerminator()->getOperands()))
        elements[{result, maps.back()}] = mapping.lookupOrDefault(element);
    }
    linalg::YieldOp::create(
        body, loc, llvm::map_to_vector(boundary.outputs, [&](Value output) {
          return elements.at({output, maps.back()});
        }));
  };
  if (!inits.empty()) {
    auto merged = GenericOp::create(
        builder, last.getLoc(), ValueRange(inits).getTypes(), inputs, inits,
        maps, last.getIteratorTypesArray(), emitBody);
    for (auto [output, result] :
         llvm::zip_equal(boundary.outputs, merged.getResults()))
      output.replaceAllUsesWith(result);
  }
  for (Operation *member : llvm::reverse(group))
    member->erase();
}

void BlockMerger::close(size_t index) {
  if (open[index].size() > 1) {
    replaceByOneOp(open[index]);
    hasMerged = true;
  }
  open.erase(open.begin() + index);
}

void BlockMerger::closeProducer(Value value) {
  for (size_t index = open.size(); index-- > 0;)
    if (open[index].contains(value.getDefiningOp()))
      return close(index);
}

void BlockMerger::add(GenericOp op) {
  // A group cannot hand over an element that it computes at another index.
  for (OpOperand &operand : op->getOpOperands())
    if (!op.getMatchingIndexingMap(&operand).isIdentity())
      closeProducer(operand.get());

  Group own;
  own.insert(op);
  for (size_t index = open.size(); index-- > 0;) {
    if (!isRelated(op, open[index]))
      continue;
    Group both = open[index];
    both.insert_range(own);
    if (fitsOneKernel(both)) {
      own = std::move(both);
      open.erase(open.begin() + index);
    }
  }
  for (OpOperand &operand : op->getOpOperands())
    closeProducer(operand.get());

  // The bound keeps the search linear in a block of unrelated ops.
  constexpr size_t kMaxOpenGroups = 16;
  if (open.size() == kMaxOpenGroups)
    close(0);
  open.push_back(std::move(own));
}

bool BlockMerger::run(Block &block) {
  for (Operation &op : block) {
    if (auto generic = dyn_cast<GenericOp>(op); generic && canBeMember(generic))
      add(generic);
    else if (!open.empty())
      op.walk([&](Operation *nested) {
        for (OpOperand &operand : nested->getOpOperands())
          closeProducer(operand.get());
      });
  }
  while (!open.empty())
    close(open.size() - 1);
  return hasMerged;
}

bool subfloor::mergeKernels(Operation *root) {
  bool hasMerged = false;
  root->walk([&](Block *block) { hasMerged |= BlockMerger().run(*block); });
  return hasMerged;
}
