add_subfloor_library(SubfloorCompiler
  Executable.cpp
  Optimize.cpp
  Program.cpp

  LINK SubfloorPipelines SubfloorRuntime
  MLIR
  MLIRParser
  MLIRTargetLLVMIRExport
  LLVM OrcJIT Passes
)
