//===- PrepareBufferOps.cpp - Upstream ops with no sound lowering ---------===//

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "subfloor/Exec/Expr.h"
#include "subfloor/Transforms/Upstream/Passes.h"

#include <cmath>

namespace subfloor {
#define GEN_PASS_DEF_PREPAREBUFFEROPSPASS
#include "subfloor/Transforms/Upstream/Passes.h.inc"
} // namespace subfloor

using namespace mlir;
using namespace subfloor;

/// Upstream derives the new extents by division, which fails for two unknown
/// extents or a zero. The op states them.
static LogicalResult expandShape(memref::ExpandShapeOp op,
                                 PatternRewriter &rewriter) {
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  auto source = memref::ExtractStridedMetadataOp::create(builder, op.getSrc());
  auto [knownStrides, knownOffset] = op.getResultType().getStridesAndOffset();
  auto prefer = [&](int64_t known, OpFoldResult computed) {
    return ShapedType::isStatic(known) ? builder.getIndexAttr(known) : computed;
  };
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
  SmallVector<OpFoldResult> strides(sizes.size(), builder.getIndexAttr(1));
  for (auto [group, innermost] :
       llvm::zip_equal(op.getReassociationIndices(), source.getStrides())) {
    Expr stride(builder, innermost);
    for (int64_t dim : llvm::reverse(group)) {
      strides[dim] = prefer(knownStrides[dim], Value(stride));
      sizes[dim] = prefer(op.getResultType().getDimSize(dim), sizes[dim]);
      auto size = dyn_cast<Value>(sizes[dim]);
      stride = size ? stride * Expr(builder, size)
                    : stride * *getConstantIntValue(sizes[dim]);
    }
  }
  rewriter.replaceOpWithNewOp<memref::ReinterpretCastOp>(
      op, op.getResultType(), source.getBaseBuffer(),
      prefer(knownOffset, source.getOffset()), sizes, strides);
  return success();
}

/// Upstream truncates the argument and the cases to 32 bits
/// (llvm/llvm-project#111589), so switch on the position of the case instead.
static LogicalResult renumberCases(scf::IndexSwitchOp op,
                                   PatternRewriter &rewriter) {
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  auto constant = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(builder, number);
  };
  auto positions = llvm::to_vector(llvm::seq<int64_t>(op.getNumCases()));
  Value chosen = constant(op.getNumCases());
  for (auto [position, number] : llvm::zip_equal(positions, op.getCases())) {
    Value matches = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                          op.getArg(), constant(number));
    chosen =
        arith::SelectOp::create(builder, matches, constant(position), chosen);
  }
  rewriter.modifyOpInPlace(op, [&] {
    op.getArgMutable().set(chosen);
    op.setCases(positions);
  });
  return success();
}

/// Upstream lowers `math.isinf` and `math.isnormal` only for some targets.
template <typename OpT>
static LogicalResult expandClassTest(OpT op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Expr size = Expr(builder, op.getOperand()).apply<math::AbsFOp>();
  double smallest =
      APFloat::getSmallestNormalized(
          cast<FloatType>(size.getElementType()).getFloatSemantics())
          .convertToDouble();
  rewriter.replaceOp(op, Value(std::is_same_v<OpT, math::IsInfOp>
                                   ? size == INFINITY
                                   : (size >= smallest) & (size < INFINITY)));
  return success();
}

/// Upstream's expansion converts the exponent to a float, where a large odd one
/// becomes even and the power loses its sign.
static LogicalResult expandIntegerPower(math::FPowIOp op,
                                        PatternRewriter &rewriter) {
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Expr base(builder, op.getLhs()), exponent(builder, op.getRhs());
  Expr size = base.apply<math::AbsFOp>().apply<math::PowFOp>(
      exponent.toFloat(base.getElementType(), /*isSigned=*/true));
  Expr isOdd = (exponent & 1) != 0;
  rewriter.replaceOp(
      op, Value(isOdd.select(size.apply<math::CopySignOp>(base), size)));
  return success();
}

/// Whether `op` computes in a type that LLVM or libm has no arithmetic for.
static bool needsFloat32(Operation *op, Type type) {
  type = getElementTypeOrSelf(type);
  if (isa<math::MathDialect>(op->getDialect()))
    return type.isBF16() || type.isF16();
  return type.isBF16() && isa<arith::ArithDialect>(op->getDialect()) &&
         !isa<arith::BitcastOp, arith::ConstantOp, arith::ExtFOp,
              arith::SelectOp, arith::SIToFPOp, arith::TruncFOp,
              arith::UIToFPOp>(op);
}

/// Upstream's passes for this let the rounding between two such ops fold away.
static void computeInFloat32(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  for (OpOperand &operand : op->getOpOperands())
    if (needsFloat32(op, operand.get().getType()))
      operand.set(Expr(builder, operand.get()).toFloat(builder.getF32Type()));
  builder.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    Type narrow = result.getType();
    if (!needsFloat32(op, narrow))
      continue;
    auto vector = dyn_cast<VectorType>(narrow);
    result.setType(vector ? Type(vector.clone(builder.getF32Type()))
                          : builder.getF32Type());
    auto rounded = arith::TruncFOp::create(builder, narrow, result);
    result.replaceAllUsesExcept(rounded, rounded);
  }
}

namespace {

struct PrepareBufferOpsPass
    : subfloor::impl::PrepareBufferOpsPassBase<PrepareBufferOpsPass> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(expandShape);
    patterns.add(renumberCases);
    patterns.add(expandClassTest<math::IsInfOp>);
    patterns.add(expandClassTest<math::IsNormalOp>);
    patterns.add(expandIntegerPower);
    math::populateExpansionPatterns(patterns, {"clampf"});
    walkAndApplyPatterns(getOperation(), std::move(patterns));
    getOperation()->walk(computeInFloat32);
  }
};

} // namespace
