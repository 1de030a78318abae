add_subfloor_library(SubfloorDialect
  Canonicalize.cpp
  Checks.cpp
  ConstantData.cpp
  DivideConstants.cpp
  DType.cpp
  Folds.cpp
  IntegerRanges.cpp
  Scalar.cpp
  Shapes.cpp
  SubfloorDialect.cpp
  SubfloorOps.cpp
  Syntax.cpp

  DEPENDS SubfloorDialectIncGen
  MLIR
  MLIRArithDialect
  MLIRComplexDialect
  MLIRControlFlowDialect
  MLIRInferIntRangeInterface
  MLIRInferTypeOpInterface
  MLIRIR
  MLIRTensorDialect
)
