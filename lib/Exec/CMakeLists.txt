add_subfloor_library(SubfloorExec
  BFloat16.cpp
  BufferOps.cpp
  ElementOps.cpp
  Entries.cpp
  ExecDialect.cpp
  Expr.cpp
  Kernels.cpp

  DEPENDS SubfloorExecIncGen
  LINK SubfloorDialect
  MLIR
  MLIRArithDialect
  MLIRBufferizationDialect
  MLIRMathDialect
  MLIRMemRefDialect
  MLIRSCFDialect
  MLIRTensorDialect
  MLIRVectorDialect
)
