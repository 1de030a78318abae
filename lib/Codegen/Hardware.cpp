//===- Hardware.cpp - Where the best arithmetic differs -------------------===//

#include "Hardware.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace subfloor;

static Expr callIntrinsic(const Twine &name, Expr first, ValueRange rest = {}) {
  ImplicitLocOpBuilder &builder = first.getBuilder();
  SmallVector<Value> operands = {first};
  llvm::append_range(operands, rest);
  return {builder,
          LLVM::CallIntrinsicOp::create(builder, first.getType(),
                                        builder.getStringAttr(name), operands)
              .getResult(0)};
}

static Expr estimateWithAVX512(Expr x) {
  unsigned bits = x.getLanes() * x.getWidth();
  if (bits > 512) {
    auto [first, second] = x.split();
    Expr estimate = estimateWithAVX512(first);
    return estimate.append(estimateWithAVX512(second));
  }
  Value everyLane = arith::ConstantIntOp::create(x.getBuilder(), -1,
                                                 std::max(x.getLanes(), 8U));
  return callIntrinsic("llvm.x86.avx512.rcp14.p" +
                           Twine(x.getWidth() == 32 ? "s." : "d.") +
                           Twine(bits),
                       x, {x, everyLane});
}

static Expr estimateOnGPU(Expr x) {
  return x.mapLanes([&](int64_t lane) {
    return callIntrinsic("llvm.nvvm.rcp.approx.ftz." +
                             Twine(x.getWidth() == 32 ? 'f' : 'd'),
                         x[lane]);
  });
}

Expr subfloor::emitReciprocal(Expr x, unsigned bits, Hardware hardware) {
  if (hardware == Hardware::Generic || !x.isVector() ||
      (hardware == Hardware::AVX512 && x.getLanes() * x.getWidth() < 128))
    return x.like(1) / x;
  bool isGPU = hardware == Hardware::GPU;
  Expr reciprocal = isGPU ? estimateOnGPU(x) : estimateWithAVX512(x);
  // Each step of Newton's method doubles the bits that are right.
  unsigned known = !isGPU ? 14 : x.getWidth() == 32 ? 23 : 18;
  for (; known < bits; known *= 2) {
    Expr error = (-x).apply<math::FmaOp>(reciprocal, 1);
    reciprocal = reciprocal.apply<math::FmaOp>(error, reciprocal);
  }
  return reciprocal;
}

std::optional<Expr> subfloor::findZeroTest(Expr mask) {
  auto negation = Value(mask).getDefiningOp<arith::XOrIOp>();
  if (!negation || !matchPattern(negation.getRhs(), m_One()))
    return std::nullopt;
  auto test = negation.getLhs().getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::ne ||
      !matchPattern(test.getRhs(), m_Zero()))
    return std::nullopt;
  Expr x(mask.getBuilder(), test.getLhs());
  return x.getElementType().isIndex() ? std::nullopt : std::optional(x);
}

/// Tests narrow integers a word at a time. A lane that borrows into its top bit
/// was zero, or lies above one that was.
static Expr isAnyZero(Expr x) {
  Expr words = x.regroup(32), ones = x.like(1).regroup(32);
  Expr borrows = (words - ones) & (words ^ -1);
  return (borrows.reduce(vector::CombiningKind::OR) &
          (ones[0] << (x.getWidth() - 1))) != 0;
}

Expr subfloor::isAnySet(Expr mask, Hardware hardware) {
  if (!mask.isVector())
    return mask;
  // LLVM packs the lanes of a GPU's mask into an integer, bit by bit.
  std::optional<Expr> x = findZeroTest(mask);
  if (hardware == Hardware::GPU && x &&
      llvm::is_contained({8U, 16U}, x->getWidth()) &&
      x->getLanes() * x->getWidth() >= 32)
    return isAnyZero(*x);
  return mask.reduce(vector::CombiningKind::OR);
}
