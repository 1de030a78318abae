// Compiles and calls a program through the C API. See docs/embedding.md.

#include "subfloor-c/Compiler.h"

#include <stdio.h>

static const char source[] =
    "func.func @main(%x: tensor<f64>) -> tensor<f64> {\n"
    "  %tenth = subfloor.fill_constant value(0.1) : tensor<f64>\n"
    "  %q = subfloor.floordiv %x, %tenth\n"
    "      : tensor<f64>, tensor<f64> -> tensor<f64>\n"
    "  return %q : tensor<f64>\n"
    "}\n";

static void report(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

int main(void) {
  SubfloorExecutable executable =
      subfloorExecutableCreate(mlirStringRefCreateFromCString(source),
                               mlirStringRefCreateFromCString("tenths.mlir"),
                               SUBFLOOR_TARGET_CPU, report, stderr);
  if (subfloorExecutableIsNull(executable))
    return 1;
  SubfloorEntry entry = subfloorExecutableLookup(
      executable, mlirStringRefCreateFromCString("main"));

  double x = 1, quotient = 0;
  SubfloorContext context = {0};
  SubfloorTensor argument = subfloorTensor(&x, SUBFLOOR_FLOAT64, 0, NULL);
  SubfloorTensor result = subfloorTensor(&quotient, SUBFLOOR_FLOAT64, 0, NULL);
  SubfloorStatus status = entry(&context, &argument, &result);
  if (status == SUBFLOOR_OK)
    printf("1 // 0.1 = %g\n", quotient);
  else
    fprintf(stderr, "%s\n", context.error);
  subfloorExecutableDestroy(executable);
  return status;
}
