//===- Instructions.cpp - Steps that differ by target ---------------------===//

#include "Instructions.h"

#include "AVX512.h"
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
  if (avx512::canTake(x, site))
    return avx512::add(x, x.like(rounder), avx512::Round::Down).getBits();
  if (site.target.hasRounding)
    return (x.apply<math::FloorOp>() + rounder).getBits();
  Expr nearest = x + rounder;
  Expr isAbove = nearest - rounder > x;
  return nearest.getBits() + isAbove.resize(x.getWidth(), /*isSigned=*/true);
}

Expr subfloor::mapRegisters(ArrayRef<Expr> vectors, unsigned registerBits,
                            function_ref<Expr(ArrayRef<Expr>)> emit) {
  if (vectors.front().getLanes() * vectors.front().getWidth() <= registerBits)
    return emit(vectors);
  SmallVector<Expr> firsts, seconds;
  for (Expr vector : vectors) {
    auto [first, second] = vector.split();
    firsts.push_back(first);
    seconds.push_back(second);
  }
  Expr first = mapRegisters(firsts, registerBits, emit);
  return first.append(mapRegisters(seconds, registerBits, emit));
}

Expr subfloor::callIntrinsic(const Twine &name, Expr like,
                             ValueRange operands) {
  ImplicitLocOpBuilder &builder = like.getBuilder();
  return {builder,
          LLVM::CallIntrinsicOp::create(builder, like.getType(),
                                        builder.getStringAttr(name), operands)
              .getResult(0)};
}

static bool isX86Vector(const Site &site) {
  return site.isVector() && site.target.family == DivisionTarget::Family::X86;
}

/// Calls an x86 intrinsic on 16-bit lanes. `names` has one for each register
/// size, from 128 bits on.
static Expr multiplyOnX86(Expr x, Expr factor, std::array<StringRef, 3> names,
                          const Site &site) {
  return mapRegisters({x, x.like(factor)}, 8 * site.target.vectorBytes,
                      [&](ArrayRef<Expr> parts) {
                        return callIntrinsic(
                            "llvm.x86." + names[parts[0].getLanes() / 16],
                            parts[0], {Value(parts[0]), Value(parts[1])});
                      });
}

Expr subfloor::multiplyHigh(Expr x, Expr factor, const Site &site) {
  if (!isX86Vector(site) || !factor.isVector())
    return (x.resize(32) * x.like(factor).resize(32) >> 16).resize(16);
  // LLVM finds the instruction only if the extensions are in the same block,
  // and that of a prepared vector is not.
  return multiplyOnX86(
      x, factor, {"sse2.pmulhu.w", "avx2.pmulhu.w", "avx512.pmulhu.w.512"},
      site);
}

Expr subfloor::multiplyRounded(Expr x, Expr factor, const Site &site) {
  return multiplyOnX86(
      x, factor,
      {"ssse3.pmul.hr.sw.128", "avx2.pmul.hr.sw", "avx512.pmul.hr.sw.512"},
      site);
}

static Expr estimateOnX86(Expr x, const DivisionTarget &target) {
  return mapRegisters(x, 8 * target.vectorBytes, [&](ArrayRef<Expr> parts) {
    Expr part = parts.front();
    unsigned bits = part.getLanes() * part.getWidth();
    if (!target.hasAVX512())
      return callIntrinsic(bits == 256 ? "llvm.x86.avx.rcp.ps.256"
                                       : "llvm.x86.sse.rcp.ps",
                           part, Value(part));
    Value everyLane = arith::ConstantIntOp::create(
        x.getBuilder(), -1, std::max(part.getLanes(), 8U));
    return callIntrinsic("llvm.x86.avx512.rcp14.p" +
                             Twine(x.getWidth() == 32 ? "s." : "d.") +
                             Twine(bits),
                         part, {Value(part), Value(part), everyLane});
  });
}

static Expr estimateOnGPU(Expr x) {
  return x.mapLanes([&](int64_t lane) {
    Expr element = x[lane];
    return callIntrinsic("llvm.nvvm.rcp.approx.ftz." +
                             Twine(x.getWidth() == 32 ? 'f' : 'd'),
                         element, Value(element));
  });
}

/// The bits that the target's estimate of a reciprocal gets right, or 0 if it
/// has none.
static unsigned getEstimateBits(Expr x, const Site &site) {
  if (site.isVector() && site.target.isGPU())
    return x.getWidth() == 32 ? 23 : 18;
  if (!isX86Vector(site))
    return 0;
  return site.target.hasAVX512() ? 14 : x.getWidth() == 32 ? 11 : 0;
}

Expr subfloor::getReciprocal(Expr x, unsigned bits, const Site &site) {
  unsigned known = x.isVector() ? getEstimateBits(x, site) : 0;
  // Refining AVX's poor estimate takes longer than a division.
  if (known < std::min(bits, 14U) || (site.isPrepared && known < bits))
    return x.like(1) / x;
  Expr reciprocal =
      site.target.isGPU() ? estimateOnGPU(x) : estimateOnX86(x, site.target);
  // With e for its relative error, the estimate times 1 + e has the error e^2,
  // and times 1 + e + e^2 it has e^3.
  while (known < bits) {
    Expr error = (-x).apply<math::FmaOp>(reciprocal, 1);
    bool triples = 2 * known < bits && 3 * known > bits;
    Expr step = triples ? error.apply<math::FmaOp>(error, error) : error;
    reciprocal = reciprocal.apply<math::FmaOp>(step, reciprocal);
    known *= triples ? 3 : 2;
  }
  return reciprocal;
}
