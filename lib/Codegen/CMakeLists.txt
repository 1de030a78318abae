set(back_ends)
foreach(name X86 AArch64 NVPTX)
  if(name IN_LIST LLVM_TARGETS_TO_BUILD)
    list(APPEND back_ends ${name}CodeGen ${name}Desc ${name}Info)
  endif()
endforeach()

add_subfloor_library(SubfloorCodegen
  BFloat16.cpp
  CPU/GenerateCPUKernels.cpp
  DivideAsFloats.cpp
  DivideByMultiplying.cpp
  ExpandScalarOps.cpp
  FloatDivision.cpp
  FloorDivision.cpp
  GPU/CompileGPUKernels.cpp
  GPU/GenerateGPUKernels.cpp
  Hardware.cpp
  Host/BoolLoads.cpp
  Host/LowerHostToLLVM.cpp
  Host/RuntimeCalls.cpp
  Host/Safepoints.cpp
  KernelBody.cpp
  ScalarsToLLVM.cpp
  TargetMachine.cpp

  DEPENDS SubfloorCodegenIncGen
  LINK SubfloorDialect SubfloorExec SubfloorRuntime
  MLIR
  MLIRAnalysis
  MLIRArithToLLVM
  MLIRComplexToLLVM
  MLIRControlFlowToLLVM
  MLIRFuncToLLVM
  MLIRGPUToNVVMTransforms
  MLIRGPUTransforms
  MLIRIndexToLLVM
  MLIRMathToLibm
  MLIRMathToLLVM
  MLIRMemRefToLLVM
  MLIRNVVMTarget
  MLIRUBToLLVM
  MLIRVectorToLLVM
  LLVM ${back_ends} Target TargetParser
)
