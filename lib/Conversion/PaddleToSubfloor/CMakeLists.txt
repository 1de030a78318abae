add_subfloor_library(SubfloorPaddleToSubfloor
  CarriedShapes.cpp
  FillAndDivide.cpp
  OpConverter.cpp
  PaddleToSubfloor.cpp
  ShapeArithmetic.cpp

  DEPENDS SubfloorConversionIncGen
  LINK SubfloorDialect SubfloorPaddleDialect
  MLIR MLIRArithDialect MLIRFuncDialect MLIRPass MLIRTensorDialect MLIRTensorUtils
)
