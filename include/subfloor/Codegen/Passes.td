//===- Passes.td - The stages of code generation -----------*- tablegen -*-===//

#ifndef SUBFLOOR_CODEGEN_PASSES_TD
#define SUBFLOOR_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

class Subfloor_ModulePass<string name> : Pass<name, "::mlir::ModuleOp"> {
  list<Option> hostOptions = [
    Option<"triple", "triple", "std::string", [{""}],
           "Target triple (default: the host's)">,
    Option<"cpu", "cpu", "std::string", [{""}],
           "LLVM CPU name (default: the host's)">
  ];
}

def CloneForCPUsPass : Subfloor_ModulePass<"subfloor-clone-for-cpus"> {
  let summary = "Make a version of each kernel for each level of `cpu=portable`";
  let description = [{
    The body of an entry gets versions too, if it has loops over elements and
    passes no vector in a call. Each clone has the attribute `subfloor_exec.cpu`,
    and a `subfloor_exec.versions` lists them. The originals stay, as the baseline
    code.
  }];
  let options = [hostOptions[0]];
  let dependentDialects = ["::subfloor::exec::ExecDialect"];
}

def GenerateCPUKernelsPass : Subfloor_ModulePass<"subfloor-generate-cpu-kernels"> {
  let summary = "Turn each kernel into loops over rows of vectors";
  let description = [{
    The loops read rows of contiguous elements, and report failed checks once they
    end. A kernel with a `divisor` input gets two more functions, in which the
    inner loop keeps the divisor: `uniform` reads one element of it for each row,
    and `columnwise` takes one vector of it down all the rows.
    Divisions stay `subfloor_exec.divmod`.
  }];
  let options = hostOptions;
  let dependentDialects = [
    "::mlir::complex::ComplexDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
  ];
}

def GenerateGPUKernelsPass : Subfloor_ModulePass<"subfloor-generate-gpu-kernels"> {
  let summary = "Turn each kernel into `gpu.func`s";
  let description = [{
    In the general one a thread takes 16 bytes of each operand. The uniform one is
    the same for divisors that are constant along a row. The narrow one takes
    single elements, and serves tails and layouts that allow no wide access.

    A kernel that may run on several loops gets two more. The gathering one keeps
    wide accesses across the ends of rows, and reads broadcast inputs element by
    element. The transposing one passes inputs through a tile of shared memory.
  }];
  let dependentDialects = [
    "::mlir::complex::ComplexDialect", "::mlir::gpu::GPUDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"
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
           "GPU architecture (default: sm_80)">,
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
