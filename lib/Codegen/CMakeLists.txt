set(back_ends)
foreach(name X86 AArch64 NVPTX)
  if(name IN_LIST LLVM_TARGETS_TO_BUILD)
    list(APPEND back_ends ${name}CodeGen ${name}Desc ${name}Info)
  endif()
endforeach()

add_subfloor_library(SubfloorCodegen
  BFloat16.cpp
  Bufferize.cpp
  CheckInput.cpp
  CPU/GenerateCPUKernels.cpp
  CreateEntries.cpp
  DivideAsFloats.cpp
  DivideByMultiplying.cpp
  ExpandBroadcasts.cpp
  ExpandScalarOps.cpp
  FloatDivision.cpp
  FloorDivision.cpp
  Fuse.cpp
  GPU/CompileGPUKernels.cpp
  GPU/GenerateGPUKernels.cpp
  Hardware.cpp
  Kernel.cpp
  KernelBody.cpp
  LowerHostToLLVM.cpp
  OutlineKernels.cpp
  PlaceBuffers.cpp
  PrepareBufferOps.cpp
  PrepareTensorOps.cpp
  RuntimeCalls.cpp
  ScalarsToLLVM.cpp
  TargetMachine.cpp

  DEPENDS SubfloorCodegenIncGen
  LINK SubfloorDialect SubfloorExec SubfloorRuntime
  MLIR
  MLIRArithToLLVM
  MLIRBufferizationPipelines
  MLIRBufferizationToMemRef
  MLIRComplexToLLVM
  MLIRControlFlowToLLVM
  MLIRFuncToLLVM
  MLIRGPUToNVVMTransforms
  MLIRGPUTransforms
  MLIRIndexToLLVM
  MLIRLinalgTransforms
  MLIRMathToLibm
  MLIRMathToLLVM
  MLIRMathTransforms
  MLIRMemRefToLLVM
  MLIRNVVMTarget
  MLIRUBToLLVM
  MLIRVectorToLLVM
  LLVM ${back_ends} Target TargetParser
)
