add_subfloor_library(SubfloorArithToExec
  ArithToExec.cpp

  DEPENDS SubfloorConversionIncGen
  LINK SubfloorExec
  MLIR MLIRIndexDialect MLIRPass
)
