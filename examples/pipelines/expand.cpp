// Runs the division pass in a pass manager of one's own. See docs/pipelines.md.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "subfloor/Division/Passes.h"

using namespace mlir;

constexpr const char *kSource = R"mlir(
  func.func @divide(%a: vector<8xi32>, %b: vector<8xi32>) -> vector<8xi32> {
    %q = arith.floordivsi %a, %b : vector<8xi32>
    return %q : vector<8xi32>
  }
)mlir";

int main() {
  MLIRContext context;
  context.loadDialect<arith::ArithDialect, func::FuncDialect>();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(kSource, &context);

  PassManager pm(&context);
  subfloor::ExpandDivisionPassOptions options;
  options.cpu = "x86-64-v3";
  pm.addPass(subfloor::createExpandDivisionPass(options));

  if (!module || failed(pm.run(*module)))
    return 1;
  module->print(llvm::outs());
}
