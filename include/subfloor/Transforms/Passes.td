//===- Passes.td - From a program to launches --------------*- tablegen -*-===//

#ifndef SUBFLOOR_TRANSFORMS_PASSES_TD
#define SUBFLOOR_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class Subfloor_ModulePass<string name> : Pass<name, "::mlir::ModuleOp"> {
  list<Option> deviceOption = [
    Option<"useDevice", "use-device", "bool", "false",
           "Whether the program computes on the GPU">
  ];
}

def CheckInputPass : Subfloor_ModulePass<"subfloor-check-input"> {
  let summary = "Refuse what the target cannot run";
  let description = [{
    That is: a constant whose data is missing or of the wrong size (F1), a place
    that the target does not have (P2), ops of dialects that no stage lowers, and
    a program that is past the fusion stage or has entries for the other target.
  }];
  let options = [
    Option<"target", "target", "std::string", [{"cpu"}], "linalg, cpu or cuda">
  ];
}

def UpgradeChecksPass : Pass<"subfloor-upgrade-checks"> {
  let summary = "Migrate the checks in programs that version 1 folded";
  let description = [{
    Version 1 of the dialect had no `subfloor.check`. It wrote a `cf.assert` whose
    message started with the kind of error.
  }];
  let dependentDialects = ["::subfloor::SubfloorDialect"];
}

def VerifyPass : Pass<"subfloor-verify"> {
  let summary = "Run the verifier, even if the pass manager does not";
  let description = [{
    Each stage ends with this pass, so that a pass which leaves invalid IR causes
    an error and not wrong code. That costs less than verifying after each pass.
  }];
}

def CreateEntriesPass : Subfloor_ModulePass<"subfloor-create-entries"> {
  let summary = "Give each public function an entry that the runtime can call";
  let description = [{
    The entry records the dtypes and places of the signature (R3, P1), before
    folding and stripping lose them. The function itself becomes private.
  }];
  let options = !listconcat(deviceOption, [
    Option<"symbolPrefix", "symbol-prefix", "std::string", [{"subfloor_"}],
           "Starts the symbol of each entry">
  ]);
  let dependentDialects = [
    "::mlir::tensor::TensorDialect", "::subfloor::exec::ExecDialect"
  ];
}

def CheckExtentsPass : Pass<"subfloor-check-extents"> {
  let summary = "Check that the operands of each linalg op agree in extent";
  let description = [{
    A disagreement is a shape mismatch at the op's location (R6). The checks
    stand before the op, so fusion keeps them. There is none where the types,
    the origin of the extents or an earlier check show that they are equal.
    A linear index, such as a convolution's, must stay within its operand.
  }];
  let dependentDialects = ["::subfloor::SubfloorDialect"];
}

def CheckBoundsPass : Pass<"subfloor-check-bounds"> {
  let summary = "Make a `tensor` op fail where its behaviour is undefined";
  let description = [{
    That is an index, a slice or a vector transfer out of bounds, a false cast,
    and a reshape, concatenation or padding that does not fit. Each gets a check,
    unless the types prove it right. The pass runs before any lowering, so that
    only the program's own ops are checked.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::subfloor::SubfloorDialect"
  ];
}

def CheckDepthPass : Pass<"subfloor-check-depth"> {
  let summary = "Refuse more than 256 nested loops and branches that yield tensors";
  let description = [{
    Folding and bufferization take time quadratic in that depth. The pass runs
    once blocks have been lifted to `scf`, which makes a level of each early exit.
  }];
}

def InlinePass : Subfloor_ModulePass<"subfloor-inline"> {
  let summary = "Inline the calls that do not make the program much larger";
  let description = [{
    A function is inlined if it is small, or if it is called so seldom that its
    copies add few ops. Recursive functions stay, and so do calls deep within
    regions. `symbol-dce` removes the functions that are then unused.
  }];
}

def FusePass : Pass<"subfloor-fuse"> {
  let summary = "Fuse elementwise ops into kernels";
  let description = [{
    Upstream's elementwise fusion runs first, taught to see through run-time
    broadcasts. Then ops that feed each other or read the same tensor become one
    op with several results. Fusion stops before a kernel grows too large, and
    where it would repeat work.
  }];
  let dependentDialects = ["::mlir::linalg::LinalgDialect"];
}

def ChunkReductionsPass : Pass<"subfloor-chunk-reductions"> {
  let summary = "Compute the input of a reduction a chunk at a time";
  let description = [{
    Each chunk is reduced while it is in the cache, so the whole input is never
    stored. The order of the reduction stays as it was.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

def RaiseDivisionsPass : Pass<"subfloor-raise-divisions"> {
  let summary = "Find the integer divisions that a front end has spelled out";
  let description = [{
    JAX's `//` and `%` become floored divisions without their guards, and
    `a - a // b * b` becomes the remainder.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def NarrowKernelsPass : Pass<"subfloor-narrow-kernels"> {
  let summary = "Compute in 16 or 32 bits where the ranges of values allow";
  let description = [{
    It changes only kernels that divide. A division of values that cannot be
    negative becomes unsigned, and each one records the range of its dividend.
    `t % 60` is taken from `t % 3600` where the kernel has that anyway.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def LimitAliasingPass : Pass<"subfloor-limit-aliasing"> {
  let summary = "Copy tensors whose aliases bufferization cannot follow";
  let description = [{
    Bufferization does not see that two results of a call share a buffer, so the
    later one is copied. Its analysis is also cubic in a run of loops and branches
    that hand on a tensor, so a copy ends the run after every 48, and a nest of them
    after every 16 levels.
  }];
  let dependentDialects = ["::mlir::bufferization::BufferizationDialect"];
}

def BufferizePass : Subfloor_ModulePass<"subfloor-bufferize"> {
  let summary = "Turn tensors into buffers, and free each after its last use";
  let description = [{
    Upstream's one-shot bufferization and ownership-based deallocation do the
    work. This pass keeps from them the cases in which they take quadratic time.
  }];
}

def OutlineKernelsPass : Subfloor_ModulePass<"subfloor-outline-kernels"> {
  let summary = "Turn elementwise linalg ops into launches of kernels";
  let description = [{
    A kernel knows nothing of shapes, so equal ones are shared. Ops on a few
    elements stay on the host, and so, with a device, does arithmetic on shapes
    (P3). Allocations become `subfloor_exec.alloc`.
  }];
  let options = deviceOption;
  let dependentDialects = [
    "::mlir::linalg::LinalgDialect", "::subfloor::exec::ExecDialect"
  ];
}

def PlaceBuffersPass : Subfloor_ModulePass<"subfloor-place-buffers"> {
  let summary = "Decide where each buffer lives";
  let description = [{
    With a device, a buffer lives where it is written, and each op of the host
    maps the buffers that may be on the device. Without one there is nothing to
    decide.
  }];
  let options = deviceOption;
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::subfloor::exec::ExecDialect"
  ];
}

def UseResultBuffersPass : Subfloor_ModulePass<"subfloor-use-result-buffers"> {
  let summary = "Let results be computed in the caller's buffers (R2)";
  let description = [{
    If the last launch of an entry computes all its results, it names them in
    place of outputs, and its kernel gets a checker. Otherwise each allocation
    that becomes a result is marked.
  }];
}

def HoistChecksPass : Pass<"subfloor-hoist-checks"> {
  let summary = "Take each `require` out of the body of its linalg op (X4)";
  let description = [{
    A reduction tests the input that the condition depends on, and a
    `subfloor.check` of its result stands before the op. The check passes if the
    op has no elements. A condition that depends on several inputs stays where it
    is, so the pass runs before fusion.
  }];
  let dependentDialects = [
    "::mlir::linalg::LinalgDialect", "::subfloor::SubfloorDialect"
  ];
}

def LowerChecksPass : Pass<"subfloor-lower-checks"> {
  let summary = "Turn each `require` outside a kernel into `subfloor.check`";
  let options = [
    Option<"toAsserts", "to-asserts", "bool", "false",
           "Go on to cf.assert, for pipelines without our runtime">,
    Option<"locateMessages", "locate-messages", "bool", "false",
           "Put the location into the message of each such assertion">
  ];
  let dependentDialects = [
    "::mlir::cf::ControlFlowDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def LowerVectorsPass : Subfloor_ModulePass<"subfloor-lower-vectors"> {
  let summary = "Lower the vector ops of a program that was vectorised upstream";
  let description = [{
    Masks, reductions and vectors of higher rank are lowered by upstream's
    patterns. Each row of a transfer then chooses at run time: one vector access
    if its stride is 1 and all its lanes are in use, one load if a stride of 0
    broadcasts it, and otherwise a loop over the lanes.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::ub::UBDialect"
  ];
}

def LowerBroadcastsPass : Pass<"subfloor-lower-broadcasts"> {
  let summary = "Turn each broadcast of a buffer into a view with a stride of zero";
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ExpandBroadcastsPass : Pass<"subfloor-expand-broadcasts"> {
  let summary = "Express run-time broadcasts in upstream ops, without a copy";
  let description = [{
    A linalg op that reads a `subfloor_exec.broadcast` becomes a branch. If no
    extent is stretched, the op takes the sources as plain inputs. Otherwise a
    copy of it reads them by `tensor.extract`.
  }];
  let dependentDialects = [
    "::mlir::linalg::LinalgDialect", "::mlir::scf::SCFDialect"
  ];
}

#endif // SUBFLOOR_TRANSFORMS_PASSES_TD
