add_subfloor_tool(subfloor-opt subfloor-opt.cpp
  LINK SubfloorDialect
  MLIR
  MLIROptLib
  MLIRRegisterAllDialects
  MLIRRegisterAllExtensions
  MLIRRegisterAllPasses
)
