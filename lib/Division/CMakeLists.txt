add_subfloor_library(SubfloorDivision
  AVX512.cpp
  Bytes.cpp
  ExpandDivision.cpp
  Expansion.cpp
  FloatDivision.cpp
  FloatRemainder.cpp
  Instructions.cpp
  IntegerDivision.cpp
  IntegersAsFloats.cpp
  IntegersByConstant.cpp
  IntegersByMultiplier.cpp
  IntegersInTwoSteps.cpp
  PrepareDivisors.cpp
  SmallIntegers.cpp
  Target.cpp

  DEPENDS SubfloorDivisionIncGen
  LINK SubfloorArithToExec SubfloorExec
  MLIR
  MLIRAffineDialect
  MLIRGPUDialect
  MLIRLinalgDialect
  MLIRLLVMDialect
  MLIRPass
  MLIRUBDialect
  LLVM TargetParser
)
