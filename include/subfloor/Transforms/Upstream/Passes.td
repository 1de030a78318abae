//===- Passes.td - Around faults of upstream ---------------*- tablegen -*-===//

#ifndef SUBFLOOR_TRANSFORMS_UPSTREAM_PASSES_TD
#define SUBFLOOR_TRANSFORMS_UPSTREAM_PASSES_TD

include "mlir/Pass/PassBase.td"

def CanonicalizePass : Pass<"subfloor-canonicalize"> {
  let summary = "Canonicalize, without the rewrites that MLIR 22 gets wrong";
  let description = [{
    This is upstream's canonicalizer, except that it skips a folder or a pattern
    on the ops that it would miscompile. `FaultyRewrites.cpp` lists them. In
    `subfloor-opt` and `subfloor.optimize`, `canonicalize` does the same.
  }];
}

def DisambiguateSlicesPass : Pass<"subfloor-disambiguate-slices"> {
  let summary = "Make a slice that drops a dimension of size 1 drop them all";
  let description = [{
    A reshape accounts for the ones that it kept. Otherwise, upstream has to
    guess which dimensions a `memref.subview` drops, and may take the strides
    of the wrong ones.
  }];
}

def EraseMismatchedOpsPass : Pass<"subfloor-erase-mismatched-ops"> {
  let summary = "Erase the linalg ops on buffers whose extents are sure to differ";
  let description = [{
    Such an op stands behind a check that fails (R6), so it never runs. Upstream
    would fold the casts of its operands into it, and so make it invalid.
  }];
}

def ExpandBFloat16Pass : Pass<"subfloor-expand-bfloat16"> {
  let summary = "Convert from and to bfloat16 with integer operations";
  let description = [{
    The instructions of some CPUs flush subnormals to zero, and LLVM rounds a
    large integer or a float64 twice. The pass also narrows vectors of float64
    to float16, for which x86 would call a library once for each lane.
  }];
  let dependentDialects = ["::mlir::math::MathDialect"];
}

def LowerAffineExactlyPass : Pass<"subfloor-lower-affine"> {
  let summary = "Lower the `affine` dialect, also for the most negative index";
  let description = [{
    This is upstream's `lower-affine`, whose `ceildiv` overflows there.
  }];
}

def LowerComplexArithmeticPass : Pass<"subfloor-lower-complex-arithmetic"> {
  let summary = "Lower the complex ops that upstream folds inexactly";
  let description = [{
    This must come before folding, which turns `a - b + b` or `log(exp(a))`
    into `a`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect"
  ];
}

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

def PrepareTransfersPass : Pass<"subfloor-prepare-transfers"> {
  let summary = "Rewrite the vector transfers that bufferization mishandles";
  let description = [{
    Masks become operands, and a masked write hides the shape of its tensor. A
    tensor of one element is read once, where it is defined. Nothing may fold the
    output before it is bufferized.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::tensor::TensorDialect"
  ];
}

def PrepareBufferOpsPass : Pass<"subfloor-prepare-buffer-ops"> {
  let summary = "Rewrite the upstream ops that have no sound lowering to LLVM";
  let description = [{
    These are `memref.expand_shape`, `scf.index_switch` and a few `math` ops.
    Arithmetic on 16-bit floats is done in float32, and rounded after each op.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def RemoveEmptyOperandsPass : Pass<"subfloor-remove-empty-operands"> {
  let summary = "Keep tensors with no elements out of concat, pad and collapse";
  let description = [{
    Upstream bufferizes these ops to invalid IR if an operand has a static
    extent of zero.
  }];
  let dependentDialects = ["::mlir::affine::AffineDialect"];
}

#endif // SUBFLOOR_TRANSFORMS_UPSTREAM_PASSES_TD
