add_subfloor_library(SubfloorUpstream
  Canonicalize.cpp
  DisambiguateSlices.cpp
  EraseMismatchedOps.cpp
  ExpandBFloat16.cpp
  FaultyRewrites.cpp
  LowerAffine.cpp
  LowerBeforeFolding.cpp
  PrepareBufferOps.cpp
  PrepareTensorOps.cpp
  PrepareTransfers.cpp
  RemoveEmptyOperands.cpp

  DEPENDS SubfloorUpstreamIncGen
  LINK SubfloorDialect SubfloorExec
  MLIR
  MLIRAffineToStandard
  MLIRComplexToStandard
  MLIRGPUDialect
  MLIRLinalgTransforms
  MLIRMathTransforms
  MLIRVectorTransforms
)
