//===- ShareDivisions.cpp - One op for a quotient and its remainder -------===//

#include "OpConverter.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "subfloor/Dialect/SubfloorOps.h"

using namespace mlir;
using namespace subfloor;
using namespace subfloor::paddle;

using OperandKey = std::pair<const void *, Type>;

/// Paddle fills a tensor for each use of a literal, and an `axis` expands an
/// operand once for each op. Such copies have equal keys.
static OperandKey getKey(Value operand, const KnownConstants &constants) {
  Type type = operand.getType();
  if (auto expanded = operand.getDefiningOp<tensor::ExpandShapeOp>())
    operand = expanded.getSrc();
  Attribute constant = findConstant(operand, constants);
  return {constant ? constant.getAsOpaquePointer()
                   : operand.getAsOpaquePointer(),
          type};
}

void paddle::shareDivisions(Block &block, const KnownConstants &constants) {
  struct Pair {
    FloorDivOp division;
    DivModOp remainder;
  };
  llvm::MapVector<std::pair<OperandKey, OperandKey>, Pair> pairs;
  for (auto op : block.getOps<DivisionOpInterface>()) {
    Pair &pair = pairs[{getKey(op->getOperand(0), constants),
                        getKey(op->getOperand(1), constants)}];
    if (!pair.division)
      pair.division = dyn_cast<FloorDivOp>(*op);
    if (!pair.remainder)
      pair.remainder = dyn_cast<DivModOp>(*op);
  }

  // Moving an op makes the next question about the order take linear time.
  SmallVector<std::pair<Pair, bool>> found;
  for (auto &[key, pair] : pairs)
    if (pair.division && pair.remainder)
      found.emplace_back(pair, pair.division->isBeforeInBlock(pair.remainder));
  for (auto [pair, isDivisionFirst] : found) {
    auto [division, remainder] = pair;
    if (isDivisionFirst) {
      remainder->moveBefore(division);
      remainder->setOperands(division->getOperands());
      remainder->setLoc(division.getLoc());
    }
    division.getResult().replaceAllUsesWith(remainder.getQuotient());
    division.erase();
  }
}
