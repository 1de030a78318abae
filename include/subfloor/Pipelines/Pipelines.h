//===- Pipelines.h - The pipelines and their stages -------------*- C++ -*-===//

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
  StringOption cpu{
      *this, "cpu",
      llvm::cl::desc("LLVM CPU name, or portable (default: the host's)")};
  StringOption symbolPrefix{*this, "symbol-prefix",
                            llvm::cl::desc("Starts the symbol of each entry"),
                            llvm::cl::init("subfloor_")};
};

/// The same, and those of the code that runs on the GPU.
template <typename Derived>
struct DeviceOptions : HostOptions<Derived> {
  using StringOption = typename HostOptions<Derived>::StringOption;

  StringOption chip{*this, "chip",
                    llvm::cl::desc("GPU architecture (default: sm_80)")};
  StringOption format{*this, "format",
                      llvm::cl::desc("Embed kernels as ptx, cubin or bitcode"),
                      llvm::cl::init("ptx")};
};

struct ToLLVMOptions : HostOptions<ToLLVMOptions> {};

struct ToNVVMOptions : DeviceOptions<ToNVVMOptions> {};

struct ToLinalgOptions : mlir::PassPipelineOptions<ToLinalgOptions> {
  Option<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc(
          "Use the instructions of this LLVM CPU, or of the 'host'")};
  Option<std::string> chip{
      *this, "chip", llvm::cl::desc("Use the instructions of this NVIDIA GPU")};
};

/// Every stage takes the same options, and uses those that concern it.
struct StageOptions : DeviceOptions<StageOptions> {
  Option<bool> useDevice{
      *this, "use-device",
      llvm::cl::desc("Whether the program computes on the GPU")};
};

/// A part of the way from a program to the LLVM dialect. It accepts what the
/// stage before it leaves, also from a file, and verifies what it leaves
/// itself.
struct Stage {
  llvm::StringLiteral flag, summary;
  void (*addPasses)(mlir::OpPassManager &pm, const StageOptions &options);

  void build(mlir::OpPassManager &pm, const StageOptions &options) const;
};

/// The stages of `--subfloor-to-llvm` and `--subfloor-to-nvvm`, in order. The
/// first gives the program its `subfloor_exec.entry` ops.
llvm::ArrayRef<Stage> getStages();

/// `--subfloor-to-linalg`: leaves only upstream dialects on signless tensors.
/// The default options make output that is right on every target (X3).
void buildToLinalgPipeline(mlir::OpPassManager &pm,
                           const ToLinalgOptions &options = ToLinalgOptions());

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
