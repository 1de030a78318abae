# A plugin has to share its host's copy of MLIR.
if(NOT SUBFLOOR_LINK_MLIR_DYLIB)
  return()
endif()

add_library(SubfloorPlugin MODULE SubfloorPlugin.cpp)
set_target_properties(SubfloorPlugin PROPERTIES PREFIX "")
target_compile_definitions(SubfloorPlugin PRIVATE
  SUBFLOOR_VERSION="${PROJECT_VERSION}")
target_link_libraries(SubfloorPlugin PRIVATE SubfloorPipelines)
set_property(GLOBAL APPEND PROPERTY SUBFLOOR_TOOLS SubfloorPlugin)
