add_subfloor_library(SubfloorExec
  ExecOps.cpp
  Expr.cpp

  DEPENDS SubfloorExecIncGen
  MLIR
  MLIRArithDialect
  MLIRBufferizationDialect
  MLIRMemRefDialect
  MLIRSCFDialect
  MLIRTensorDialect
  MLIRVectorDialect
)
