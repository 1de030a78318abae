//===- subfloor-opt.cpp - mlir-opt with Subfloor built in -----------------===//

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "subfloor/Dialect/Paddle/PaddleDialect.h"
#include "subfloor/Dialect/SubfloorDialect.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  registry.insert<subfloor::SubfloorDialect, subfloor::paddle::PaddleDialect>();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Subfloor optimizer\n", registry));
}
