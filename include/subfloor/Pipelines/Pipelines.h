//===- Pipelines.h - The three named pipelines ------------------*- C++ -*-===//

#ifndef SUBFLOOR_PIPELINES_PIPELINES_H
#define SUBFLOOR_PIPELINES_PIPELINES_H

#include "mlir/Pass/PassOptions.h"

namespace mlir {
class DialectRegistry;
class OpPassManager;
} // namespace mlir

namespace subfloor {

/// The options of the code that runs on the CPU, in either pipeline.
template <typename Derived>
struct HostOptions : mlir::PassPipelineOptions<Derived> {
  using StringOption = mlir::detail::PassOptions::Option<std::string>;

  StringOption triple{*this, "triple",
                      llvm::cl::desc("Target triple (default: the host's)")};
  StringOption cpu{*this, "cpu",
                   llvm::cl::desc("LLVM CPU name (default: the host's)")};
  StringOption symbolPrefix{*this, "symbol-prefix",
                            llvm::cl::desc("Starts the symbol of each entry"),
                            llvm::cl::init("subfloor_")};
};

struct ToLLVMOptions : HostOptions<ToLLVMOptions> {};

struct ToNVVMOptions : HostOptions<ToNVVMOptions> {
  StringOption chip{
      *this, "chip",
      llvm::cl::desc("GPU architecture (default: the device's, else sm_80)")};
  StringOption format{*this, "format",
                      llvm::cl::desc("Embed kernels as ptx, cubin or bitcode"),
                      llvm::cl::init("ptx")};
};

/// `--subfloor-to-linalg`: leaves only upstream dialects on signless tensors.
void buildToLinalgPipeline(mlir::OpPassManager &pm);

/// `--subfloor-to-llvm`: the tuned CPU pipeline, down to the LLVM dialect.
void buildToLLVMPipeline(mlir::OpPassManager &pm, const ToLLVMOptions &options);

/// `--subfloor-to-nvvm`: the tuned GPU pipeline, to host code with embedded
/// kernels.
void buildToNVVMPipeline(mlir::OpPassManager &pm, const ToNVVMOptions &options);

/// Registers the pipelines and their passes for the command line.
void registerPassesAndPipelines();

/// Registers our dialects, the upstream ones that a program may use, and the
/// interfaces that the pipelines need.
void registerDialects(mlir::DialectRegistry &registry);

} // namespace subfloor

#endif // SUBFLOOR_PIPELINES_PIPELINES_H
