add_subfloor_tool(subfloor-opt subfloor-opt.cpp
  LINK SubfloorPipelines
  MLIR
  MLIROptLib
  MLIRRegisterAllDialects
  MLIRRegisterAllExtensions
  MLIRRegisterAllPasses
)
