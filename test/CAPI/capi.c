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
  // CHECK: #subfloor.rounding<ceil>
  MlirAttribute rounding =
      subfloorRoundingAttrGet(context, SUBFLOOR_ROUNDING_CEIL);
  mlirAttributeDump(rounding);
  // CHECK: #subfloor.rounding<trunc>
  mlirAttributeDump(subfloorRoundingAttrGet(context, SUBFLOOR_ROUNDING_TRUNC));
  // CHECK: #subfloor.broadcast<static>
  MlirAttribute broadcast =
      subfloorBroadcastAttrGet(context, SUBFLOOR_BROADCAST_STATIC);
  mlirAttributeDump(broadcast);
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
  // CHECK: rounding: 1 0 1
  fprintf(stderr, "rounding: %d %d %d\n",
          subfloorAttributeIsARounding(rounding),
          subfloorAttributeIsARounding(broadcast),
          subfloorRoundingAttrGetValue(rounding) == SUBFLOOR_ROUNDING_CEIL);
  // CHECK: broadcast: 1 0 1
  fprintf(
      stderr, "broadcast: %d %d %d\n", subfloorAttributeIsABroadcast(broadcast),
      subfloorAttributeIsABroadcast(rounding),
      subfloorBroadcastAttrGetValue(broadcast) == SUBFLOOR_BROADCAST_STATIC);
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

static void testTwoResults(void) {
  SubfloorExecutable executable = subfloorExecutableCreate(
      text("!v = tensor<?xi32>\n"
           "func.func @main(%a: !v, %n: i32) -> (!v, !v) {\n"
           "  %q, %r = subfloor.divmod %a, %n rounding(ceil) : !v, i32 -> !v\n"
           "  return %q, %r : !v, !v\n"
           "}"),
      text("tiles.mlir"), SUBFLOOR_TARGET_CPU, report, NULL);
  SubfloorEntry entry = subfloorExecutableLookup(executable, text("main"));
  int32_t a[] = {7, -7}, n = 0;
  int64_t length = 2;
  SubfloorContext context = {0};
  SubfloorTensor arguments[] = {subfloorTensor(a, SUBFLOOR_INT32, 1, &length),
                                subfloorTensor(&n, SUBFLOOR_INT32, 0, NULL)};
  SubfloorTensor results[] = {{0}, arguments[0]};
  // CHECK: 1 tiles.mlir:3:12: division by zero: {{.*}} 7 -7
  SubfloorStatus status = entry(&context, arguments, results);
  fprintf(stderr, "%d %s %d %d\n", status, context.error, a[0], a[1]);

  // CHECK: 0 quotients: 3 -2, remainders: -2 -1
  n = 3;
  status = entry(&context, arguments, results);
  const int32_t *q = results[0].data;
  fprintf(stderr, "%d quotients: %d %d, remainders: %d %d\n", status, q[0],
          q[1], a[0], a[1]);
  subfloorRelease(&context, &results[0]);
  subfloorExecutableDestroy(executable);
}

int main(void) {
  testAttributes();
  testPipeline();
  testExecutable();
  testTwoResults();
  return 0;
}
