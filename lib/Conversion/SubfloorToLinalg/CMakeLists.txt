add_subfloor_library(SubfloorToLinalg
  MaterializeSplats.cpp
  StripSignedness.cpp
  SubfloorToLinalg.cpp
  ValueConversion.cpp

  DEPENDS SubfloorConversionIncGen
  LINK SubfloorDialect SubfloorExec
  MLIR
  MLIRLinalgDialect
  MLIRLinalgTransforms
  MLIRPass
  MLIRTransformUtils
)
