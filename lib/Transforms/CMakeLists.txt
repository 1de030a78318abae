add_subfloor_library(SubfloorTransforms
  Bufferize.cpp
  CheckBounds.cpp
  CheckDepth.cpp
  CheckExtents.cpp
  CheckInput.cpp
  CreateEntries.cpp
  ExpandBroadcasts.cpp
  Fuse.cpp
  Inline.cpp
  KernelEligibility.cpp
  LayoutBarriers.cpp
  LimitAliasing.cpp
  LowerBroadcasts.cpp
  LowerChecks.cpp
  LowerVectors.cpp
  OutlineKernels.cpp
  PlaceBuffers.cpp
  Placement.cpp
  UpgradeChecks.cpp
  UseResultBuffers.cpp
  VectorTransfers.cpp
  Verify.cpp

  DEPENDS SubfloorTransformsIncGen
  LINK SubfloorDialect SubfloorExec SubfloorUpstream
  MLIR
  MLIRBufferizationToMemRef
  MLIRBufferizationTransforms
  MLIRLinalgTransforms
  MLIRMemRefTransforms
  MLIRTransformUtils
  MLIRVectorToSCF
  MLIRVectorTransforms
)
