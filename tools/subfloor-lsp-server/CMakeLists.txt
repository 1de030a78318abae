add_subfloor_tool(subfloor-lsp-server subfloor-lsp-server.cpp
  LINK SubfloorPipelines
  MLIR
  MLIRLspServerLib
  MLIRRegisterAllDialects
  MLIRRegisterAllExtensions
)
