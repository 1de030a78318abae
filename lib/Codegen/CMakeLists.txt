set(back_ends)
foreach(name X86 AArch64 NVPTX)
  if(name IN_LIST LLVM_TARGETS_TO_BUILD)
    list(APPEND back_ends ${name}CodeGen ${name}Desc ${name}Info)
  endif()
endforeach()

add_subfloor_library(SubfloorCodegen
  CPU/CloneForCPUs.cpp
  CPU/GenerateCPUKernels.cpp
  GPU/CompileGPUKernels.cpp
  GPU/GenerateGPUKernels.cpp
  GPU/ThreadOperands.cpp
  Host/BoolLoads.cpp
  Host/CPUChoice.cpp
  Host/Descriptors.cpp
  Host/LowerHostToLLVM.cpp
  Host/RuntimeCalls.cpp
  Host/RuntimeSymbols.cpp
  Host/Safepoints.cpp
  KernelBody.cpp
  ScalarsToLLVM.cpp
  TargetMachine.cpp

  DEPENDS SubfloorCodegenIncGen
  LINK SubfloorDialect SubfloorDivision SubfloorExec SubfloorRuntime
  MLIR
  MLIRAnalysis
  MLIRArithToLLVM
  MLIRComplexToLLVM
  MLIRControlFlowToLLVM
  MLIRFuncToLLVM
  MLIRGPUToNVVMTransforms
  MLIRGPUTransforms
  MLIRIndexToLLVM
  MLIRLinalgDialect
  MLIRMathToLibm
  MLIRMathToLLVM
  MLIRMemRefToLLVM
  MLIRNVVMTarget
  MLIRSCFUtils
  MLIRUBToLLVM
  MLIRVectorToLLVM
  LLVM ${back_ends} Target TargetParser
)
