#include "mlir-c/Pass.h"
#include "subfloor-c/Compiler.h"
#include "subfloor-c/Dialect.h"

#include <stdio.h>

static MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

static void report(MlirStringRef part, void *unused) {
  fwrite(part.data, 1, part.length, stderr);
}

static const char source[] =
    "func.func @main(%x: tensor<4xi8>) -> tensor<4xi8> {\n"
    "  %q = subfloor.floordiv %x, %x\n"
    "      : tensor<4xi8>, tensor<4xi8> -> tensor<4xi8>\n"
    "  return %q : tensor<4xi8>\n"
    "}";

static void testAttributes(void) {
  MlirContext context = mlirContextCreate();
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__subfloor__(), context);

  // CHECK: #subfloor.dtype<bfloat16>
  MlirAttribute dtype = subfloorDTypeAttrGet(context, SUBFLOOR_BFLOAT16);
  mlirAttributeDump(dtype);
  // CHECK: #subfloor.place<pinned>
  MlirAttribute place = subfloorPlaceAttrGet(context, SUBFLOOR_PINNED);
  mlirAttributeDump(place);
  // CHECK: #subfloor.on_zero<zero>
  MlirAttribute onZero = subfloorOnZeroAttrGet(context, SUBFLOOR_ON_ZERO_ZERO);
  mlirAttributeDump(onZero);
  // CHECK: ui16
  mlirTypeDump(subfloorDTypeGetElementType(context, SUBFLOOR_UINT16));

  // CHECK: kinds: 1 1 1 0
  fprintf(stderr, "kinds: %d %d %d %d\n", subfloorAttributeIsADType(dtype),
          subfloorAttributeIsAPlace(place), subfloorAttributeIsAOnZero(onZero),
          subfloorAttributeIsADType(place));
  // CHECK: values: 1 1 1
  fprintf(stderr, "values: %d %d %d\n",
          subfloorDTypeAttrGetValue(dtype) == SUBFLOOR_BFLOAT16,
          subfloorPlaceAttrGetValue(place) == SUBFLOOR_PINNED,
          subfloorOnZeroAttrGetValue(onZero) == SUBFLOOR_ON_ZERO_ZERO);
  mlirContextDestroy(context);
}

static void testPipeline(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  subfloorRegisterDialects(registry);
  subfloorRegisterPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  MlirModule module = mlirModuleCreateParse(context, text(source));
  MlirPassManager passes = mlirPassManagerCreate(context);
  mlirParsePassPipeline(mlirPassManagerGetAsOpPassManager(passes),
                        text("builtin.module(subfloor-to-linalg)"), report,
                        NULL);
  mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module));
  // CHECK: linalg.generic
  mlirOperationDump(mlirModuleGetOperation(module));

  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
}

static void testExecutable(void) {
  // CHECK: bad.mlir:1:{{.*}}error:
  SubfloorExecutable bad = subfloorExecutableCreate(
      text("nonsense"), text("bad.mlir"), SUBFLOOR_TARGET_CPU, report, NULL);
  SubfloorExecutable good = subfloorExecutableCreate(
      text(source), text("good.mlir"), SUBFLOOR_TARGET_CPU, NULL, NULL);
  // CHECK: null: 1 0, found: 1 0
  fprintf(stderr, "null: %d %d, found: %d %d\n", subfloorExecutableIsNull(bad),
          subfloorExecutableIsNull(good),
          subfloorExecutableLookup(good, text("main")) != NULL,
          subfloorExecutableLookup(good, text("absent")) != NULL);
  subfloorExecutableDestroy(good);
}

int main(void) {
  testAttributes();
  testPipeline();
  testExecutable();
  return 0;
}
