//===- ThreadOperands.h - What a GPU thread reads and writes ----*- C++ -*-===//

#ifndef SUBFLOOR_LIB_CODEGEN_GPU_THREADOPERANDS_H
#define SUBFLOOR_LIB_CODEGEN_GPU_THREADOPERANDS_H

#include "../KernelBody.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace subfloor {

/// How much a thread handles in one step.
enum class ThreadStep {
  /// One element.
  Narrow,
  /// One element of a square tile, which a whole block works on.
  Transposing,
  /// 16 bytes of the narrowest operand, within one row.
  Wide,
  /// The same, with one element of each `divisor`.
  Uniform,
  /// As many elements, which may belong to several rows.
  Gathering,
};

/// Emits the parameters of a GPU kernel, and its accesses to memory. The
/// parameters are those that lib/Runtime/CUDA/DeviceLaunch.cpp passes.
class ThreadOperands {
public:
  /// For each operand, the address of one step's elements.
  using Addresses = llvm::SmallVector<mlir::Value>;
  struct Step {
    Addresses addresses;
    llvm::SmallVector<mlir::Value> inputs;
  };

  /// Adds the parameters to `function`, into which `builder` must insert.
  ThreadOperands(mlir::ImplicitLocOpBuilder &builder,
                 mlir::gpu::GPUFuncOp function, exec::KernelOp kernel,
                 unsigned wideLanes, ThreadStep variant);

  unsigned getLanes() const { return lanes; }

  /// Reads the inputs of all the thread's steps. What `builder` inserts
  /// afterwards runs only in threads that have any.
  llvm::SmallVector<Step> readSteps();

  /// Stores a storage vector to the kernel's `index`th output.
  void write(const Step &step, unsigned index, mlir::Value value);

  /// Tells the host that the kernel's `index`th check failed.
  void reportFailure(unsigned index);

private:
  using Values = llvm::SmallVector<mlir::Value, 2>;
  struct Parameters {
    /// Null for an operand that is passed by value.
    mlir::Value address;
    /// For a single element: its value, which is used if `address` is null.
    mlir::Value value;
    /// For an array: its stride in bytes along the outermost loop.
    mlir::Value stride;
  };

  bool isNarrow() const { return variant <= ThreadStep::Transposing; }
  void addParameters();
  Expr readTable(mlir::Type type, llvm::ArrayRef<mlir::LLVM::GEPArg> indices);
  Expr readStride(mlir::LLVM::GEPArg loop, unsigned operand);
  /// The host marks inputs, and each kind of step gives that its own meaning.
  Expr isMarked(unsigned input);
  mlir::Value advance(mlir::Value address, Expr bytes);
  llvm::SmallVector<Addresses> locate(llvm::ArrayRef<mlir::Value> steps,
                                      llvm::ArrayRef<unsigned> which,
                                      unsigned firstLoop = 0);
  llvm::SmallVector<mlir::Value> spreadSteps(Expr block, Expr thread);

  unsigned getAlignment(mlir::Type element, bool allLanes) const;
  mlir::Value read(unsigned input, mlir::Value address, bool allLanes);
  mlir::Value loadSingle(unsigned input);
  mlir::Value load(unsigned input, mlir::Value address);
  llvm::SmallVector<Step> readRows(llvm::ArrayRef<mlir::Value> indices);

  mlir::Value gather(unsigned input, Expr step);
  llvm::SmallVector<Step> readAcrossRows(llvm::ArrayRef<mlir::Value> indices);

  mlir::LLVM::GlobalOp createTile();
  Values transpose(llvm::ArrayRef<mlir::Value> elements,
                   mlir::LLVM::GlobalOp tile, Expr x, llvm::ArrayRef<Expr> ys);
  llvm::SmallVector<Step> readTile(Expr block, Expr thread);

  mlir::ImplicitLocOpBuilder &builder;
  mlir::gpu::GPUFuncOp function;
  KernelOperands operands;
  ThreadStep variant;
  unsigned lanes;
  mlir::Type pointerType, tableType;

  mlir::Value failures, numSteps, marks, numInnerLoops, table;
  llvm::SmallVector<Parameters> parameters;
  llvm::SmallVector<unsigned> arrays;
  /// The inputs that are single elements, and null for the others.
  llvm::SmallVector<mlir::Value> singles;
};

} // namespace subfloor

#endif // SUBFLOOR_LIB_CODEGEN_GPU_THREADOPERANDS_H
