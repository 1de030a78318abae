//===- ValueConversion.cpp - V1 to V5 at run time -------------------------===//

#include "ValueConversion.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

#include <cmath>

using namespace mlir;
using namespace subfloor;

static bool isSigned(DType dtype) {
  return getInfo(dtype).kind == DTypeKind::Signed;
}

/// Returns the integer, and whether it has the value of `value` toward zero.
static std::pair<Expr, Expr> convertToInteger(Expr value, DType from,
                                              DType to) {
  unsigned width = getInfo(to).getBitWidth();
  if (!value.isFloat()) {
    Expr wide = value.resize(64, isSigned(from));
    Expr result = wide.resize(width);
    Expr fits = result.resize(64, isSigned(to)) == wide;
    return {result, isSigned(from) == isSigned(to) ? fits : fits & (wide >= 0)};
  }
  Expr real = value.toFloat(value.getBuilder().getF64Type());
  double end = std::ldexp(1, static_cast<int>(width) - isSigned(to));
  double min = isSigned(to) ? -end : 0;
  // At 64 bits, `min - 1` rounds to `min`.
  Expr fits = (real < end) & (min - 1 == min ? real >= min : real > min - 1);
  Expr safe = fits.select(real, 0);
  Type type = value.getBuilder().getIntegerType(width);
  return {isSigned(to) ? safe.cast<arith::FPToSIOp>(type)
                       : safe.cast<arith::FPToUIOp>(type),
          fits};
}

Value subfloor::emitValueConversion(Expr value, DType from, DType to,
                                    RequireFn require) {
  if (from == to)
    return value;
  ImplicitLocOpBuilder &builder = value.getBuilder();
  const DTypeInfo &target = getInfo(to);
  Type type = getElementType(to, builder.getContext());
  std::string subject = std::string("the ") + getInfo(from).name + " value ";

  std::optional<Expr> imag;
  if (getInfo(from).kind == DTypeKind::Complex) {
    imag = value.apply<complex::ImOp>();
    value = value.apply<complex::ReOp>();
    from = getPartDType(from);
  }
  if (target.kind == DTypeKind::Bool)
    return imag ? (value != 0) | (*imag != 0) : value != 0;
  if (target.kind == DTypeKind::Complex) {
    auto convertPart = [&](Expr part) {
      return emitValueConversion(part, from, getPartDType(to), require);
    };
    Value real = convertPart(value);
    return complex::CreateOp::create(builder, type, real,
                                     convertPart(imag ? *imag : value.like(0)));
  }
  if (imag)
    value = {builder, require(value, *imag == 0,
                              subject + "has an imaginary part, which " +
                                  target.name + " cannot hold")};
  if (target.kind == DTypeKind::Float)
    return value.isFloat() ? value.toFloat(type)
                           : value.toFloat(type, isSigned(from));
  auto [result, fits] = convertToInteger(value, from, to);
  return require(result, fits,
                 subject + "is outside the range of " + target.name);
}
