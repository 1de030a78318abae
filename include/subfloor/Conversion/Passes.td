//===- Passes.td - From the dialect to linalg --------------*- tablegen -*-===//

#ifndef SUBFLOOR_CONVERSION_PASSES_TD
#define SUBFLOOR_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertPaddleToSubfloorPass
    : Pass<"convert-paddle-to-subfloor", "::mlir::ModuleOp"> {
  let summary = "Turn Paddle's fills, divisions and shape arithmetic into ours";
  let description = [{
    The input is what `subfloor-translate --import-paddle --no-convert` prints.
    An op that cannot be converted faithfully stays. Types become more precise,
    those of a function's results too, so a function that holds `paddle.*` ops may
    hold no others, and may not be called.
  }];
  let options = [
    Option<"summary", "summary", "bool", "false",
           "Count the ops converted and carried through, in a remark">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::tensor::TensorDialect",
    "::subfloor::SubfloorDialect"
  ];
}

def ConvertSubfloorToLinalgPass : Pass<"convert-subfloor-to-linalg"> {
  let summary = "Lower the Subfloor ops to linalg";
  let description = [{
    Shapes are checked by `subfloor.check`. A division, its check and a run-time
    broadcast become `subfloor_exec` ops, which upstream can tile, fuse and
    vectorise. The pass warns of each op that is certain to fail.
  }];
  let dependentDialects = [
    "::mlir::complex::ComplexDialect", "::mlir::linalg::LinalgDialect",
    "::subfloor::exec::ExecDialect"
  ];
}

def ConvertArithToExecPass : Pass<"convert-arith-to-subfloor-exec"> {
  let summary = "Turn the divisions of `arith` into `subfloor_exec.divmod`";
  let description = [{
    This takes the divisions and remainders on scalars and vectors of the twelve
    divisible dtypes and of `index`. The values are the same wherever the
    original is defined.
  }];
  let options = [
    Option<"checkDivisors", "check-divisors", "bool", "false",
           "Make it an error to divide a scalar by zero, at any width and "
           "with the ops of `index` too">
  ];
  let dependentDialects = ["::subfloor::exec::ExecDialect"];
}

def StripSignednessPass : Pass<"subfloor-strip-signedness"> {
  let summary = "Make integer types signless where the sign means nothing (X5)";
  let description = [{
    This covers the ops of the dialects that Subfloor can run, with signatures,
    calls, control flow and constants. The Subfloor ops must be lowered first, as
    they take meaning from signedness.

    The ops of other dialects keep their types. So do the functions that they
    name and those that are only declared, with their calls. A value that crosses
    this edge goes through `builtin.unrealized_conversion_cast`, which the other
    dialect's lowering cancels. At a call nothing would, so there a tensor is cast
    element by element, which bufferizes.
  }];
  let options = [
    Option<"wholeProgram", "whole-program", "bool", "false",
           "Retype every op, for a program that is on its way to LLVM">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect"
  ];
}

def MaterializeSplatsPass : Pass<"subfloor-materialize-splats"> {
  let summary = "Turn splat constants into a fill at each use (F2)";
  let description = [{
    A splat constant would bufferize to a global of its full size.
  }];
  let dependentDialects = [
    "::mlir::complex::ComplexDialect", "::mlir::linalg::LinalgDialect"
  ];
}

#endif // SUBFLOOR_CONVERSION_PASSES_TD
