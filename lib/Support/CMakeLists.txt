add_subfloor_library(SubfloorSupport
  Guard.cpp
  Source.cpp

  MLIR MLIRBytecodeReader
)
set_source_files_properties(Guard.cpp PROPERTIES COMPILE_OPTIONS -fexceptions)
