add_subfloor_library(SubfloorPaddleToSubfloor
  FillAndDivide.cpp
  OpConverter.cpp
  PaddleToSubfloor.cpp
  ShapeArithmetic.cpp
  Shapes/CarriedValues.cpp
  Shapes/ElementwiseRules.cpp
  Shapes/ImageRules.cpp
  Shapes/IndexingRules.cpp
  Shapes/LayoutRules.cpp
  Shapes/OpShapes.cpp
  Shapes/ReductionRules.cpp
  Shapes/ShapeFlow.cpp
  ShareDivisions.cpp

  DEPENDS SubfloorConversionIncGen
  LINK SubfloorDialect SubfloorPaddleDialect
  MLIR MLIRArithDialect MLIRFuncDialect MLIRPass MLIRTensorDialect MLIRTensorUtils
)
