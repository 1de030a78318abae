//===- BoolLoads.cpp - Reading bools as NumPy does ------------------------===//

#include "BoolLoads.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

void subfloor::widenBoolLoads(Operation *root) {
  root->walk([](LLVM::LoadOp load) {
    if (!load.getType().isInteger(1))
      return;
    ImplicitLocOpBuilder builder(load.getLoc(), load->getNextNode());
    Value byte = load.getResult();
    byte.setType(builder.getI8Type());
    Value zero = LLVM::ZeroOp::create(builder, byte.getType());
    auto isTrue =
        LLVM::ICmpOp::create(builder, LLVM::ICmpPredicate::ne, byte, zero);
    byte.replaceAllUsesExcept(isTrue, isTrue);
  });
}
