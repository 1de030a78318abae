/*===- Compiler.h - Pipelines and the JIT in MLIR's C API ---------*- C -*-===*/

#ifndef SUBFLOOR_C_COMPILER_H
#define SUBFLOOR_C_COMPILER_H

#include "mlir-c/IR.h"
#include "subfloor-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Registers our dialects, the upstream ones that a program may use, and the
 *  interfaces that the pipelines need. */
MLIR_CAPI_EXPORTED void subfloorRegisterDialects(MlirDialectRegistry registry);

/** Makes the passes and pipelines known to `mlirParsePassPipeline`. */
MLIR_CAPI_EXPORTED void subfloorRegisterPasses(void);

typedef enum SubfloorTarget {
  SUBFLOOR_TARGET_CPU,
  SUBFLOOR_TARGET_CUDA
} SubfloorTarget;

/** A program compiled and loaded into this process. */
typedef struct SubfloorExecutable {
  void *ptr;
} SubfloorExecutable;

/** Compiles MLIR text or bytecode, whose locations will use `name`. Gives a
 *  null executable on failure. Errors and warnings go to `callback`, which may
 *  be null. */
MLIR_CAPI_EXPORTED SubfloorExecutable subfloorExecutableCreate(
    MlirStringRef source, MlirStringRef name, SubfloorTarget target,
    MlirStringCallback callback, void *userData);

static inline bool subfloorExecutableIsNull(SubfloorExecutable executable) {
  return !executable.ptr;
}

/** The public function called `name`, or null. It can be called until the
 *  executable is destroyed; its results live on. */
MLIR_CAPI_EXPORTED SubfloorEntry
subfloorExecutableLookup(SubfloorExecutable executable, MlirStringRef name);

MLIR_CAPI_EXPORTED void
subfloorExecutableDestroy(SubfloorExecutable executable);

#ifdef __cplusplus
}
#endif

#endif /* SUBFLOOR_C_COMPILER_H */
