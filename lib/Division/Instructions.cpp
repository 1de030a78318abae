//===- Instructions.cpp - Steps that differ by target ---------------------===//

#include "Instructions.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace subfloor;

unsigned subfloor::getPrecision(Expr x) {
  return cast<FloatType>(x.getElementType()).getFPMantissaWidth();
}

int64_t subfloor::getBits(double constant, unsigned width) {
  return width == 64 ? llvm::bit_cast<int64_t>(constant)
                     : llvm::bit_cast<int32_t>(static_cast<float>(constant));
}

Type subfloor::getFloatType(Builder &builder, unsigned width) {
  return width == 64 ? builder.getF64Type() : builder.getF32Type();
}

Expr subfloor::abs(Expr x) { return x.apply<math::AbsFOp>(); }

Expr subfloor::floor(Expr x, const Site &site) {
  if (site.target.hasRounding)
    return x.apply<math::FloorOp>();
  // From 2^(p-1) on every float is whole, and adding that rounds a smaller one.
  double whole = getRounder(x.getWidth()) / 1.5;
  Expr offset = x.like(whole).apply<math::CopySignOp>(x);
  Expr nearest = (x + offset) - offset;
  Expr floored = (nearest > x).select(nearest - 1, nearest);
  return (abs(x) < whole).select(floored, x);
}

Expr subfloor::floorToBits(Expr x, const Site &site) {
  double rounder = getRounder(x.getWidth());
  if (site.target.hasRounding)
    return (x.apply<math::FloorOp>() + rounder).getBits();
  Expr nearest = x + rounder;
  Expr isAbove = nearest - rounder > x;
  return nearest.getBits() + isAbove.resize(x.getWidth(), /*isSigned=*/true);
}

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

Expr subfloor::getReciprocal(Expr x, unsigned bits, const Site &site) {
  bool isGPU = site.target.isGPU();
  if (!site.isVector() || site.isPrepared ||
      !(isGPU || site.target.hasAVX512()))
    return x.like(1) / x;
  Expr reciprocal = isGPU ? estimateOnGPU(x) : estimateWithAVX512(x);
  // Each step of Newton's method doubles the bits that are right.
  unsigned known = !isGPU ? 14 : x.getWidth() == 32 ? 23 : 18;
  for (; known < bits; known *= 2) {
    Expr error = (-x).apply<math::FmaOp>(reciprocal, 1);
    reciprocal = reciprocal.apply<math::FmaOp>(error, reciprocal);
  }
  return reciprocal;
}
