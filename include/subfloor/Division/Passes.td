//===- Passes.td - The arithmetic of division --------------*- tablegen -*-===//

#ifndef SUBFLOOR_DIVISION_PASSES_TD
#define SUBFLOOR_DIVISION_PASSES_TD

include "mlir/Pass/PassBase.td"

def PrepareDivisorsPass : Pass<"subfloor-prepare-divisors"> {
  let summary = "Take the work on a divisor out of the loops that use it (X2)";
  let description = [{
    Where a `subfloor_exec.divmod` stands in a loop, a `linalg` body or a
    `gpu.launch`, and its divisor comes from outside, this adds a
    `subfloor_exec.prepare_divisor` where the divisor is defined. Pure ops that
    compute the divisor are moved out first. An input of a `linalg` op counts as
    coming from outside if it is a scalar, a splat, or a tensor of one element.
  }];
  let dependentDialects = ["::mlir::vector::VectorDialect"];
}

def ExpandDivisionPass : Pass<"subfloor-expand-division"> {
  let summary = "Rewrite divisions into faster arithmetic (X1 to X3)";
  let description = [{
    This expands each `subfloor_exec.divmod`. It also takes `arith.divsi`,
    `divui`, `floordivsi`, `ceildivsi`, `ceildivui`, `remsi`, `remui` and `remf`
    where that makes them faster: on vectors, in the body of a `linalg` op, or by
    a divisor that does not change in a loop. The values are the same wherever
    the original is defined, and no divisor makes the new code trap.

    Divisors are first prepared, as by `subfloor-prepare-divisors`, and divisions
    of the same operands are merged. In a `linalg` body the output has only
    elementwise ops, so it can still be vectorised.

    Without `cpu` or `chip` the output uses no FMA, `fmod` or intrinsic. With
    both, `chip` applies within `gpu.launch` and `gpu.module`, and `cpu` elsewhere.
  }];
  let options = [
    Option<"cpu", "cpu", "std::string", [{""}],
           "Use the instructions of this LLVM CPU, or of the 'host'">,
    Option<"triple", "triple", "std::string", [{""}],
           "The architecture that cpu belongs to, if it is not the host's">,
    Option<"chip", "chip", "std::string", [{""}],
           "Use the instructions of this NVIDIA GPU, such as sm_90">,
    Option<"includeArith", "include-arith", "bool", "true",
           "Rewrite the divisions of the arith dialect too">,
    Option<"prepareWordsOnly", "prepare-words-only", "bool", "false",
           "Of the divisors that are not constant, prepare only i32 and i64">,
    Option<"remarks", "remarks", "bool", "false",
           "Say why each arith division is left alone">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect", "::subfloor::exec::ExecDialect"
  ];
}

#endif // SUBFLOOR_DIVISION_PASSES_TD
