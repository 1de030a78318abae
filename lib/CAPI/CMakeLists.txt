add_subfloor_library(SubfloorCAPIDialect Dialect.cpp LINK SubfloorDialect)
# The shared MLIR lacks the C API. Its archive is named as a file, because as a
# target it would bring a second, static copy of MLIR.
if(SUBFLOOR_LINK_MLIR_DYLIB)
  target_link_libraries(SubfloorCAPIDialect INTERFACE $<TARGET_FILE:MLIRCAPIIR>)
else()
  target_link_libraries(SubfloorCAPIDialect INTERFACE MLIRCAPIIR)
endif()

add_subfloor_library(SubfloorCAPI Compiler.cpp
  LINK SubfloorCAPIDialect SubfloorCompiler SubfloorPipelines)
