add_subfloor_library(SubfloorDialect
  Bytecode.cpp
  Canonicalize.cpp
  Checks.cpp
  ConstantData.cpp
  DivideConstants.cpp
  DivisionRanges.cpp
  DType.cpp
  Folds.cpp
  IntegerRanges.cpp
  ResultDTypes.cpp
  Scalar.cpp
  Shapes.cpp
  SubfloorDialect.cpp
  SubfloorOps.cpp
  Syntax.cpp

  DEPENDS SubfloorDialectIncGen
  MLIR
  MLIRAnalysis
  MLIRArithDialect
  MLIRComplexDialect
  MLIRFunctionInterfaces
  MLIRInferIntRangeInterface
  MLIRInferTypeOpInterface
  MLIRIR
  MLIRTensorDialect
)
