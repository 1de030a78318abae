//===- Checks.cpp - Errors, found early or checked at run time ------------===//

#include "subfloor/Dialect/Checks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "subfloor/Dialect/SubfloorOps.h"
#include "subfloor/Support/Status.h"

using namespace mlir;

llvm::Error subfloor::makeError(SubfloorStatus status, const Twine &detail) {
  return llvm::createStringError(formatError(status, detail.str()));
}

void subfloor::emitCheck(OpBuilder &builder, Location loc, Value condition,
                         SubfloorStatus status, const Twine &detail) {
  if (!matchPattern(condition, m_One()))
    CheckOp::create(builder, loc, condition, static_cast<ErrorKind>(status),
                    builder.getStringAttr(detail));
}

void subfloor::emitExtentChecks(OpBuilder &builder, Location loc, Value tensor,
                                int64_t extent, const Twine &detail) {
  auto type = cast<RankedTensorType>(tensor.getType());
  for (int64_t dim = 0; dim < type.getRank(); ++dim) {
    if (!type.isDynamicDim(dim))
      continue;
    Value actual = builder.createOrFold<tensor::DimOp>(loc, tensor, dim);
    Value expected = arith::ConstantIndexOp::create(builder, loc, extent);
    emitCheck(builder, loc,
              builder.createOrFold<arith::CmpIOp>(loc, arith::CmpIPredicate::eq,
                                                  actual, expected),
              SUBFLOOR_SHAPE_MISMATCH, detail);
  }
}
