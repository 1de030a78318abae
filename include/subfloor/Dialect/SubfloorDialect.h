//===- SubfloorDialect.h - The dialect and its attributes -------*- C++ -*-===//

#ifndef SUBFLOOR_DIALECT_SUBFLOORDIALECT_H
#define SUBFLOOR_DIALECT_SUBFLOORDIALECT_H

#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "subfloor/Dialect/DType.h"

#include "subfloor/Dialect/SubfloorDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "subfloor/Dialect/SubfloorAttrs.h.inc"

#endif // SUBFLOOR_DIALECT_SUBFLOORDIALECT_H
