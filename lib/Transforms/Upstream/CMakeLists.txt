add_subfloor_library(SubfloorUpstream
  LowerDynamicElementwise.cpp
  PrepareBufferOps.cpp
  PrepareTensorOps.cpp

  DEPENDS SubfloorUpstreamIncGen
  LINK SubfloorDialect SubfloorExec
  MLIR
  MLIRLinalgTransforms
  MLIRMathTransforms
)
