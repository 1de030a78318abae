add_subfloor_library(SubfloorUpstream
  Canonicalize.cpp
  DisambiguateSlices.cpp
  FaultyRewrites.cpp
  LowerBeforeFolding.cpp
  PrepareBufferOps.cpp
  PrepareTensorOps.cpp
  RemoveEmptyOperands.cpp

  DEPENDS SubfloorUpstreamIncGen
  LINK SubfloorDialect SubfloorExec
  MLIR
  MLIRComplexToStandard
  MLIRIndexDialect
  MLIRLinalgTransforms
  MLIRMathTransforms
)
