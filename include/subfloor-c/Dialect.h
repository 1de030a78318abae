/*===- Dialect.h - The Subfloor dialect in MLIR's C API -----------*- C -*-===*/

#ifndef SUBFLOOR_C_DIALECT_H
#define SUBFLOOR_C_DIALECT_H

#include "mlir-c/IR.h"
#include "subfloor-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Subfloor, subfloor);

/* The context must have loaded the dialect before an attribute is made. */

MLIR_CAPI_EXPORTED bool subfloorAttributeIsADType(MlirAttribute attribute);
MLIR_CAPI_EXPORTED MlirAttribute subfloorDTypeAttrGet(MlirContext context,
                                                      SubfloorDType dtype);
MLIR_CAPI_EXPORTED SubfloorDType
subfloorDTypeAttrGetValue(MlirAttribute attribute);

MLIR_CAPI_EXPORTED bool subfloorAttributeIsAPlace(MlirAttribute attribute);
MLIR_CAPI_EXPORTED MlirAttribute subfloorPlaceAttrGet(MlirContext context,
                                                      SubfloorPlace place);
MLIR_CAPI_EXPORTED SubfloorPlace
subfloorPlaceAttrGetValue(MlirAttribute attribute);

/** What an integer zero divisor gives (D4). */
typedef enum SubfloorOnZero {
  SUBFLOOR_ON_ZERO_ERROR,
  SUBFLOOR_ON_ZERO_ZERO
} SubfloorOnZero;

MLIR_CAPI_EXPORTED bool subfloorAttributeIsAOnZero(MlirAttribute attribute);
MLIR_CAPI_EXPORTED MlirAttribute subfloorOnZeroAttrGet(MlirContext context,
                                                       SubfloorOnZero onZero);
MLIR_CAPI_EXPORTED SubfloorOnZero
subfloorOnZeroAttrGetValue(MlirAttribute attribute);

/** Where a quotient is rounded to (D6). */
typedef enum SubfloorRounding {
  SUBFLOOR_ROUNDING_FLOOR,
  SUBFLOOR_ROUNDING_TRUNC,
  SUBFLOOR_ROUNDING_CEIL
} SubfloorRounding;

MLIR_CAPI_EXPORTED bool subfloorAttributeIsARounding(MlirAttribute attribute);
MLIR_CAPI_EXPORTED MlirAttribute
subfloorRoundingAttrGet(MlirContext context, SubfloorRounding rounding);
MLIR_CAPI_EXPORTED SubfloorRounding
subfloorRoundingAttrGetValue(MlirAttribute attribute);

/** Whether a `?` that is 1 stretches (D10). */
typedef enum SubfloorBroadcast {
  SUBFLOOR_BROADCAST_DYNAMIC,
  SUBFLOOR_BROADCAST_STATIC
} SubfloorBroadcast;

MLIR_CAPI_EXPORTED bool subfloorAttributeIsABroadcast(MlirAttribute attribute);
MLIR_CAPI_EXPORTED MlirAttribute
subfloorBroadcastAttrGet(MlirContext context, SubfloorBroadcast broadcast);
MLIR_CAPI_EXPORTED SubfloorBroadcast
subfloorBroadcastAttrGetValue(MlirAttribute attribute);

/** The dtype's usual element type: `i8` for int8, `ui8` for uint8. */
MLIR_CAPI_EXPORTED MlirType subfloorDTypeGetElementType(MlirContext context,
                                                        SubfloorDType dtype);

#ifdef __cplusplus
}
#endif

#endif /* SUBFLOOR_C_DIALECT_H */
