add_subfloor_library(SubfloorTransforms
  Bufferize.cpp
  CheckExtents.cpp
  CheckInput.cpp
  CreateEntries.cpp
  ExpandBroadcasts.cpp
  Fuse.cpp
  KernelEligibility.cpp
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
)
