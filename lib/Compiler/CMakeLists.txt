add_subfloor_library(SubfloorCompiler
  Executable.cpp
  Nesting.cpp
  Optimize.cpp
  Parse.cpp
  Program.cpp

  LINK SubfloorPipelines SubfloorRuntime SubfloorSupport
  MLIR
  MLIRParser
  MLIRTargetLLVMIRExport
  LLVM OrcJIT Passes
)
