//===- StripSignedness.cpp - Signless integers ----------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/DialectConversion.h"
#include "subfloor/Conversion/Passes.h"
#include "subfloor/Exec/Insertion.h"
#include "subfloor/Exec/KnownDialects.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace subfloor {
#define GEN_PASS_DEF_STRIPSIGNEDNESSPASS
#include "subfloor/Conversion/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

static bool isBuiltin(Type type) {
  return isa<BuiltinDialect>(type.getDialect());
}

/// Looks into builtin types only. Another dialect's may depend on the sign.
static Type getSignless(Type type) {
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [](Attribute attr) { return std::pair(attr, WalkResult::skip()); });
  replacer.addReplacement([](Type part) {
    if (auto integer = dyn_cast<IntegerType>(part))
      part = IntegerType::get(part.getContext(), integer.getWidth());
    return std::pair(part, isBuiltin(part) ? WalkResult::advance()
                                           : WalkResult::skip());
  });
  return replacer.replace(type);
}

void subfloor::populateSignlessTypeConversions(TypeConverter &converter) {
  converter.addConversion(getSignless);
  auto materialize = [](OpBuilder &builder, Type type, ValueRange inputs,
                        Location loc) {
    return UnrealizedConversionCastOp::create(builder, loc, type, inputs)
        .getResult(0);
  };
  converter.addSourceMaterialization(materialize);
  converter.addTargetMaterialization(materialize);
}

/// Replaces a cast that only changed signedness, or that cannot bufferize.
static void simplifyCast(IRRewriter &rewriter, Operation *op) {
  if (op->getOperandTypes() == op->getResultTypes()) {
    rewriter.replaceOp(op, op->getOperands());
  } else if (auto bitcast = dyn_cast<tensor::BitcastOp>(op)) {
    rewriter.setInsertionPoint(op);
    Value bits = rewriter.createOrFold<arith::BitcastOp>(
        op->getLoc(),
        bitcast.getSource().getType().clone(bitcast.getType().getElementType()),
        bitcast.getSource());
    rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                               op->getLoc(), bitcast.getType(), bits));
  }
}

//===----------------------------------------------------------------------===//
// What keeps its types
//===----------------------------------------------------------------------===//

static bool isForeign(Operation *op) {
  // Of the ops that we know, only this one asks a type for its sign.
  return !isKnownDialect(op->getName().getDialectNamespace()) ||
         isa<vector::PrintOp>(op) ||
         (isa<UnrealizedConversionCastOp>(op) &&
          !(llvm::all_of(op->getOperandTypes(), isBuiltin) &&
            llvm::all_of(op->getResultTypes(), isBuiltin)));
}

/// The ops whose operands, results and block arguments must keep their types.
static DenseSet<Operation *> findKeptOps(Operation *root) {
  SymbolTableCollection symbols;
  auto forEachSymbol = [&](Operation *op, function_ref<void(Operation *)> fn) {
    Operation *table = op->getParentWithTrait<OpTrait::SymbolTable>();
    if (!table)
      return;
    op->getAttrDictionary().walk([&](SymbolRefAttr name) {
      if (Operation *symbol = symbols.lookupSymbolIn(table, name))
        fn(symbol);
    });
  };

  // An op agrees in type with its terminators, and a symbol with its users.
  llvm::EquivalenceClasses<Operation *> bound;
  SmallVector<Operation *> seeds;
  root->walk([&](Operation *op) {
    bound.insert(op);
    if (op != root && op->mightHaveTrait<OpTrait::IsTerminator>() &&
        !op->getNextNode())
      bound.unionSets(op, op->getParentOp());
    forEachSymbol(op, [&](Operation *symbol) { bound.unionSets(op, symbol); });
    auto function = dyn_cast<FunctionOpInterface>(op);
    if (isForeign(op) || (function && function.isExternal()))
      seeds.push_back(op);
  });

  DenseSet<Operation *> kept;
  for (Operation *seed : seeds)
    if (!kept.contains(seed))
      kept.insert_range(bound.members(seed));
  return kept;
}

/// Whether the lowering of another dialect will meet a cast of this operand.
static bool bordersOnForeignOp(OpOperand &operand) {
  Value value = operand.get();
  Operation *source = isa<OpResult>(value)
                          ? value.getDefiningOp()
                          : value.getParentBlock()->getParentOp();
  return isForeign(source) || isForeign(operand.getOwner());
}

static Value emitUnrealizedCast(ImplicitLocOpBuilder &builder, Value value,
                                Type type) {
  return UnrealizedConversionCastOp::create(builder, type, value).getResult(0);
}

/// Emits `value` as a `type` that differs only in signedness, by ops that stock
/// passes can lower.
static Value castSignedness(ImplicitLocOpBuilder &builder, Value value,
                            Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return emitUnrealizedCast(builder, value, type);
  Type element = tensor.getElementType();
  // No cast of a whole tensor bufferizes, so that is the last resort.
  if (!tensor.hasRank()) {
    auto cast = value.getDefiningOp<tensor::CastOp>();
    if (!cast || !cast.getSource().getType().hasRank())
      return tensor::BitcastOp::create(builder, type, value);
    Type ranked = cast.getSource().getType().clone(element);
    return tensor::CastOp::create(
        builder, type, castSignedness(builder, cast.getSource(), ranked));
  }
  Value init = tensor::EmptyOp::create(
      builder, tensor::getMixedSizes(builder, builder.getLoc(), value), element,
      cast<RankedTensorType>(type).getEncoding());
  unsigned rank = tensor.getRank();
  return linalg::GenericOp::create(
             builder, type, value, init,
             SmallVector<AffineMap>(2, builder.getMultiDimIdentityMap(rank)),
             SmallVector<utils::IteratorType>(rank,
                                              utils::IteratorType::parallel),
             [&](OpBuilder &nested, Location loc, ValueRange elements) {
               ImplicitLocOpBuilder body(loc, nested);
               linalg::YieldOp::create(
                   body, castSignedness(body, elements[0], element));
             })
      .getResult(0);
}

//===----------------------------------------------------------------------===//
// Retyping
//===----------------------------------------------------------------------===//

/// Other attributes, such as a `ui32` setting of an op or the port of an entry
/// (R3), stay as they are.
static Attribute stripAttribute(Attribute attr, const TypeConverter &types) {
  if (auto type = dyn_cast<TypeAttr>(attr))
    return TypeAttr::get(types.convertType(type.getValue()));
  if (auto dense = dyn_cast<DenseIntElementsAttr>(attr))
    return dense.bitcast(types.convertType(dense.getElementType()));
  if (auto blob = dyn_cast<DenseResourceElementsAttr>(attr))
    return DenseResourceElementsAttr::get(
        types.convertType<ShapedType>(blob.getType()), blob.getRawHandle());
  return attr;
}

static void stripOp(Operation *op, const TypeConverter &types) {
  for (StringAttr name : op->getName().getAttributeNames())
    if (Attribute attr = op->getAttr(name))
      op->setAttr(name, stripAttribute(attr, types));
  auto strip = [&](Value value) {
    value.setType(types.convertType(value.getType()));
  };
  llvm::for_each(op->getResults(), strip);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::for_each(block.getArguments(), strip);
}

namespace {

struct StripSignednessPass
    : subfloor::impl::StripSignednessPassBase<StripSignednessPass> {
  using StripSignednessPassBase::StripSignednessPassBase;

  void runOnOperation() override {
    TypeConverter types;
    populateSignlessTypeConversions(types);
    DenseSet<Operation *> kept;
    if (!wholeProgram)
      kept = findKeptOps(getOperation());

    // Each operand that has a sign now, with the type that it is to have.
    SmallVector<std::pair<OpOperand *, Type>> operands;
    SmallVector<Operation *> stripped;
    getOperation()->walk([&](Operation *op) {
      bool isKept = kept.contains(op);
      if (!isKept)
        stripped.push_back(op);
      for (OpOperand &operand : op->getOpOperands())
        if (Type type = operand.get().getType(); !types.isLegal(type))
          operands.emplace_back(&operand,
                                isKept ? type : types.convertType(type));
    });
    for (Operation *op : stripped)
      stripOp(op, types);

    for (auto [operand, type] : operands) {
      if (operand->get().getType() == type)
        continue;
      ImplicitLocOpBuilder builder(operand->getOwner()->getLoc(),
                                   getBuilderBefore(*operand));
      // Such a lowering makes casts of its own, and they cancel these.
      operand->set(bordersOnForeignOp(*operand)
                       ? emitUnrealizedCast(builder, operand->get(), type)
                       : castSignedness(builder, operand->get(), type));
    }
    IRRewriter rewriter(&getContext());
    for (Operation *op : stripped)
      if (isa<UnrealizedConversionCastOp, tensor::BitcastOp>(op))
        simplifyCast(rewriter, op);
  }
};

} // namespace
