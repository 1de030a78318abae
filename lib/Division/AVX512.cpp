//===- AVX512.cpp - Instructions that no upstream op has ------------------===//

#include "AVX512.h"

#include "Instructions.h"

using namespace mlir;
using namespace subfloor;
using avx512::Round;

constexpr unsigned kRegisterBits = 512;

bool avx512::canTake(Expr x, const Site &site) {
  return site.isVector() && site.target.hasAVX512() &&
         x.getLanes() * x.getWidth() >= kRegisterBits;
}

static Value getImmediate(Expr near, int64_t value, unsigned width = 32) {
  return arith::ConstantIntOp::create(near.getBuilder(), value, width);
}

static Expr computeRounded(StringRef name, ArrayRef<Expr> operands,
                           Round round) {
  return mapRegisters(operands, kRegisterBits, [&](ArrayRef<Expr> parts) {
    Expr x = parts.front();
    SmallVector<Value> values(parts.begin(), parts.end());
    values.push_back(getImmediate(x, llvm::to_underlying(round)));
    return callIntrinsic("llvm.x86.avx512." + name +
                             (x.getWidth() == 32 ? ".ps.512" : ".pd.512"),
                         x, values);
  });
}

Expr avx512::add(Expr x, Expr y, Round round) {
  return computeRounded("add", {x, x.like(y)}, round);
}

Expr avx512::multiplyAdd(Expr x, Expr y, Expr addend, Round round) {
  return computeRounded("vfmadd", {x, x.like(y), x.like(addend)}, round);
}

Expr avx512::toInteger(Expr x, bool isSigned, Round round) {
  bool isDouble = x.getWidth() == 64;
  return mapRegisters(x, kRegisterBits, [&](ArrayRef<Expr> parts) {
    Expr unused = parts.front().getBits().like(0);
    return callIntrinsic(
        Twine("llvm.x86.avx512.mask.cvt") + (isDouble ? "pd2" : "ps2") +
            (isSigned ? "" : "u") + (isDouble ? "qq.512" : "dq.512"),
        unused,
        {Value(parts.front()), Value(unused),
         getImmediate(x, -1, unused.getLanes()),
         getImmediate(x, llvm::to_underlying(round))});
  });
}

Expr avx512::lookUp(Expr indices, function_ref<uint8_t(unsigned)> getEntry) {
  constexpr unsigned kLanes = kRegisterBits / 8;
  return mapRegisters(indices, kRegisterBits, [&](ArrayRef<Expr> parts) {
    Expr part = parts.front();
    auto getHalf = [&](unsigned first) -> Value {
      SmallVector<uint8_t, kLanes> entries(
          llvm::map_range(llvm::seq(first, first + kLanes), getEntry));
      return arith::ConstantOp::create(
          part.getBuilder(),
          DenseElementsAttr::get(cast<ShapedType>(part.getType()),
                                 ArrayRef(entries)));
    };
    return callIntrinsic("llvm.x86.avx512.vpermi2var.qi.512", part,
                         {getHalf(0), Value(part), getHalf(kLanes)});
  });
}
