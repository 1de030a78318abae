//===- Dialect.cpp - The Subfloor dialect in MLIR's C API -----------------===//

#include "subfloor-c/Dialect.h"

#include "mlir/CAPI/Registration.h"
#include "subfloor/Dialect/SubfloorDialect.h"

using namespace subfloor;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Subfloor, subfloor, SubfloorDialect)

// Each C enum is numbered as its C++ namesake.
#define DEFINE_ENUM_ATTRIBUTE(NAME)                                            \
  bool subfloorAttributeIsA##NAME(MlirAttribute attribute) {                   \
    return llvm::isa<NAME##Attr>(unwrap(attribute));                           \
  }                                                                            \
  MlirAttribute subfloor##NAME##AttrGet(MlirContext context,                   \
                                        Subfloor##NAME value) {                \
    return wrap(NAME##Attr::get(unwrap(context), static_cast<NAME>(value)));   \
  }                                                                            \
  Subfloor##NAME subfloor##NAME##AttrGetValue(MlirAttribute attribute) {       \
    return static_cast<Subfloor##NAME>(                                        \
        llvm::cast<NAME##Attr>(unwrap(attribute)).getValue());                 \
  }

DEFINE_ENUM_ATTRIBUTE(DType)
DEFINE_ENUM_ATTRIBUTE(Place)
DEFINE_ENUM_ATTRIBUTE(OnZero)
DEFINE_ENUM_ATTRIBUTE(Rounding)
DEFINE_ENUM_ATTRIBUTE(Broadcast)

MlirType subfloorDTypeGetElementType(MlirContext context, SubfloorDType dtype) {
  return wrap(getElementType(static_cast<DType>(dtype), unwrap(context)));
}
