//===- SubfloorDialect.h - The dialect and its attributes -------*- C++ -*-===//

#ifndef SUBFLOOR_DIALECT_SUBFLOORDIALECT_H
#define SUBFLOOR_DIALECT_SUBFLOORDIALECT_H

#include "mlir/IR/Dialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/OpImplementation.h"
#include "subfloor/Dialect/DType.h"

#include "subfloor/Dialect/SubfloorDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "subfloor/Dialect/SubfloorAttrs.h.inc"

namespace subfloor {

/// `custom<Enum>` in an assembly format: an enum attribute as a bare keyword.
template <typename AttrT>
mlir::ParseResult parseEnum(mlir::AsmParser &parser, AttrT &attr) {
  using EnumT = decltype(attr.getValue());
  auto parsed = mlir::FieldParser<EnumT, EnumT>::parse(parser);
  if (succeeded(parsed))
    attr = AttrT::get(parser.getContext(), *parsed);
  return mlir::LogicalResult(parsed);
}

template <typename AttrT>
void printEnum(mlir::AsmPrinter &printer, mlir::Operation *, AttrT attr) {
  printer << stringifyEnum(attr.getValue());
}

} // namespace subfloor

#endif // SUBFLOOR_DIALECT_SUBFLOORDIALECT_H
