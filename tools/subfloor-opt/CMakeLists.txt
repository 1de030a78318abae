add_subfloor_tool(subfloor-opt subfloor-opt.cpp
  LINK SubfloorDialect SubfloorPaddleDialect
  MLIR
  MLIROptLib
  MLIRRegisterAllDialects
  MLIRRegisterAllExtensions
  MLIRRegisterAllPasses
)
