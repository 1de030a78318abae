add_subfloor_library(SubfloorPipelines
  Dialects.cpp
  Pipelines.cpp

  LINK SubfloorCodegen SubfloorPaddleToSubfloor SubfloorToLinalg SubfloorTransforms
  SubfloorUpstream
  MLIR
  MLIRAffineToStandard
  MLIRBuiltinToLLVMIRTranslation
  MLIRComplexToStandard
  MLIRControlFlowToSCF
  MLIRControlFlowTransforms
  MLIRFuncInlinerExtension
  MLIRGPUToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation
  MLIRMathToFuncs
  MLIRNVVMToLLVMIRTranslation
  MLIRSCFToControlFlow
  MLIRSCFTransforms
  MLIRTensorInferTypeOpInterfaceImpl
  MLIRTensorTransforms
)
