//===- Passes.td - Around faults of upstream ---------------*- tablegen -*-===//

#ifndef SUBFLOOR_TRANSFORMS_UPSTREAM_PASSES_TD
#define SUBFLOOR_TRANSFORMS_UPSTREAM_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerDynamicElementwisePass : Pass<"subfloor-lower-dynamic-elementwise"> {
  let summary = "Lower elementwise ops on tensors of dynamic shape to linalg";
  let description = [{
    This must come before folding. Upstream folds `x ^ x`, `x == x` and the like
    to a constant even then, and a constant of dynamic shape has lost its size.
  }];
  let dependentDialects = ["::mlir::linalg::LinalgDialect"];
}

def PrepareTensorOpsPass : Pass<"subfloor-prepare-tensor-ops"> {
  let summary = "Rewrite the upstream tensor ops that later stages mishandle";
  let description = [{
    A choice between whole tensors becomes an `scf.if`, as their shapes may
    differ. Softmax and packing are decomposed, and unusual resources made dense.
  }];
  let options = [
    Option<"selectsOnly", "selects-only", "bool", "false",
           "Rewrite only the choices between tensors">
  ];
  let dependentDialects = [
    "::mlir::linalg::LinalgDialect", "::mlir::scf::SCFDialect"
  ];
}

def PrepareBufferOpsPass : Pass<"subfloor-prepare-buffer-ops"> {
  let summary = "Rewrite the upstream ops that have no sound lowering to LLVM";
  let description = [{
    These are `memref.expand_shape` and a few `math` ops. Arithmetic on 16-bit
    floats is done in float32, and rounded after each op.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

#endif // SUBFLOOR_TRANSFORMS_UPSTREAM_PASSES_TD
