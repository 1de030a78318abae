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
  OutlineKernels.cpp
  PlaceBuffers.cpp
  Verify.cpp

  DEPENDS SubfloorTransformsIncGen
  LINK SubfloorDialect SubfloorExec SubfloorRuntime SubfloorUpstream
  MLIR
  MLIRBufferizationToMemRef
  MLIRBufferizationTransforms
  MLIRLinalgTransforms
  MLIRMemRefTransforms
  MLIRTransformUtils
)
