add_subfloor_tool(subfloor-opt subfloor-opt.cpp
  LINK SubfloorPipelines SubfloorTools
  MLIR
  MLIROptLib
  MLIRRegisterAllDialects
  MLIRRegisterAllExtensions
  MLIRRegisterAllPasses
)
