# Both are header-only. llvm::json gives each object a table of 64 entries,
# which comes to gigabytes on a large program.
find_package(nlohmann_json 3.10 REQUIRED)
find_path(SUBFLOOR_PROTOZERO_DIR protozero/pbf_reader.hpp REQUIRED)

add_subfloor_library(SubfloorImport
  BuildFunction.cpp
  Graph.cpp
  Paddle.cpp
  ReadPir.cpp
  ReadProgramDesc.cpp
  Registration.cpp
  Variables.cpp

  LINK SubfloorPaddleToSubfloor SubfloorSupport
  MLIR MLIRFuncDialect MLIRIR MLIRTranslateLib
)
target_include_directories(SubfloorImport SYSTEM PRIVATE
  ${SUBFLOOR_PROTOZERO_DIR}
  $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)
# The two libraries report bad input by throwing. Nothing leaves these files.
set_source_files_properties(ReadPir.cpp ReadProgramDesc.cpp
  PROPERTIES COMPILE_OPTIONS -fexceptions)
