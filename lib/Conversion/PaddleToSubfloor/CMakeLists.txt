add_subfloor_library(SubfloorPaddleToSubfloor
  CarriedShapes.cpp
  FillAndDivide.cpp
  OpConverter.cpp
  PaddleToSubfloor.cpp
  ShapeArithmetic.cpp

  LINK SubfloorDialect SubfloorPaddleDialect
  MLIR MLIRArithDialect MLIRFuncDialect MLIRTensorDialect MLIRTensorUtils
)
