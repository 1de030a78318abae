add_subfloor_library(SubfloorPipelines
  Dialects.cpp
  Pipelines.cpp

  LINK SubfloorCodegen SubfloorPaddleDialect SubfloorToLinalg
  MLIR
  MLIRAffineToStandard
  MLIRBuiltinToLLVMIRTranslation
  MLIRComplexToStandard
  MLIRControlFlowTransforms
  MLIRFuncInlinerExtension
  MLIRGPUToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation
  MLIRMathTransforms
  MLIRNVVMToLLVMIRTranslation
  MLIRSCFToControlFlow
  MLIRSCFTransforms
  MLIRTensorInferTypeOpInterfaceImpl
  MLIRTensorTransforms
)
