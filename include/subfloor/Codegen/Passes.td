//===- Passes.td - The stages of code generation -----------*- tablegen -*-===//

#ifndef SUBFLOOR_CODEGEN_PASSES_TD
#define SUBFLOOR_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

class Subfloor_ModulePass<string name> : Pass<name, "::mlir::ModuleOp"> {
  list<Option> deviceOption = [
    Option<"useDevice", "use-device", "bool", "false",
           "Whether the program computes on the GPU">
  ];
  list<Option> hostOptions = [
    Option<"triple", "triple", "std::string", [{""}],
           "Target triple (default: the host's)">,
    Option<"cpu", "cpu", "std::string", [{""}],
           "LLVM CPU name (default: the host's)">
  ];
}

def CheckInputPass : Subfloor_ModulePass<"subfloor-check-input"> {
  let summary = "Refuse what the target cannot run";
  let description = [{
    That is: a constant whose data is missing or of the wrong size (F1), a place
    that the target does not have (P2), and ops of dialects that no stage lowers.
  }];
  let options = [
    Option<"target", "target", "std::string", [{"cpu"}], "linalg, cpu or cuda">
  ];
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

def FusePass : Pass<"subfloor-fuse"> {
  let summary = "Fuse elementwise ops into kernels";
  let description = [{
    This is upstream's elementwise fusion, taught to see through run-time
    broadcasts. It stops before a kernel grows too large, and where it would
    repeat work.
  }];
  let dependentDialects = ["::mlir::linalg::LinalgDialect"];
}

def BufferizePass : Subfloor_ModulePass<"subfloor-bufferize"> {
  let summary = "Turn tensors into buffers, and free each after its last use";
  let description = [{
    Upstream's one-shot bufferization and ownership-based deallocation do the
    work. This pass keeps from them the cases in which they take quadratic time.
  }];
}

def PlaceBuffersPass : Subfloor_ModulePass<"subfloor-place-buffers"> {
  let summary = "Decide where each buffer lives and each op runs";
  let description = [{
    A buffer that becomes a result is marked, so that it can be the caller's own
    (R2). With a device, elementwise ops run there, apart from arithmetic on
    shapes (P3), and host ops map the buffers that may be on the device.
  }];
  let options = deviceOption;
  let dependentDialects = [
    "::mlir::linalg::LinalgDialect", "::subfloor::exec::ExecDialect"
  ];
}

def OutlineKernelsPass : Subfloor_ModulePass<"subfloor-outline-kernels"> {
  let summary = "Turn elementwise linalg ops into launches of kernels";
  let description = [{
    A kernel knows nothing of shapes, so equal ones are shared.
  }];
  let options = deviceOption;
  let dependentDialects = [
    "::mlir::func::FuncDialect", "::subfloor::exec::ExecDialect"
  ];
}

def GenerateCPUKernelsPass : Subfloor_ModulePass<"subfloor-generate-cpu-kernels"> {
  let summary = "Turn each kernel into a loop over vectors";
  let options = hostOptions;
  let dependentDialects = [
    "::mlir::complex::ComplexDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def GenerateGPUKernelsPass : Subfloor_ModulePass<"subfloor-generate-gpu-kernels"> {
  let summary = "Turn each kernel into `gpu.func`s";
  let description = [{
    In the wide one a thread takes 16 bytes of each operand. The uniform one is
    the same for divisors that are constant along a row. The narrow one takes
    single elements, and serves tails and layouts that allow no wide access.
  }];
  let dependentDialects = [
    "::mlir::complex::ComplexDialect", "::mlir::gpu::GPUDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
  ];
}

def ExpandBroadcastsPass : Pass<"subfloor-expand-broadcasts"> {
  let summary = "Read run-time broadcasts by `tensor.extract`, without a copy";
  let dependentDialects = ["::mlir::linalg::LinalgDialect"];
}

def ExpandScalarOpsPass : Pass<"subfloor-expand-scalar-ops"> {
  let summary = "Expand divisions, checks and bfloat16 conversions";
  let description = [{
    bfloat16 is rounded with integer operations, as some CPUs flush subnormals
    or round twice.
  }];
  let options = [
    Option<"locateMessages", "locate-messages", "bool", "false",
           "Put the location into the message of each of our checks">
  ];
  let dependentDialects = [
    "::mlir::cf::ControlFlowDialect", "::mlir::math::MathDialect"
  ];
}

def CompileGPUKernelsPass : Subfloor_ModulePass<"subfloor-compile-gpu-kernels"> {
  let summary = "Lower the GPU kernels to NVVM, and on to a `gpu.binary`";
  let description = [{
    Exactly rounded math uses LLVM's intrinsics. The rest needs libdevice, from
    the CUDA Toolkit at `CUDA_HOME`, `CUDA_PATH`, `CUDA_ROOT` or `/usr/local/cuda`.
  }];
  let options = [
    Option<"chip", "chip", "std::string", [{""}],
           "GPU architecture (default: the device's, else sm_80)">,
    Option<"format", "format", "std::string", [{"ptx"}],
           "ptx, cubin or bitcode; nvvm stops at that dialect">
  ];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect"
  ];
}

def LowerHostToLLVMPass : Subfloor_ModulePass<"subfloor-lower-host-to-llvm"> {
  let summary = "Lower host code to the LLVM dialect and calls of the runtime";
  let options = hostOptions;
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::vector::VectorDialect"
  ];
}

#endif // SUBFLOOR_CODEGEN_PASSES_TD
