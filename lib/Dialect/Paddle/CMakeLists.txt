add_subfloor_library(SubfloorPaddleDialect
  PaddleDialect.cpp

  DEPENDS SubfloorDialectIncGen
  MLIR MLIRIR
)
