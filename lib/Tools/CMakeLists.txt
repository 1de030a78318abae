# Generated C headers carry a copy of the runtime's, so that they stand alone.
set(c_headers ${PROJECT_SOURCE_DIR}/include/subfloor-c)
file(READ ${c_headers}/Runtime.h runtime_header)
file(READ ${c_headers}/DTypes.def dtypes)
string(REPLACE "#include \"subfloor-c/DTypes.def\"\n" "${dtypes}"
  runtime_header "${runtime_header}")
file(CONFIGURE OUTPUT RuntimeHeader.inc
  CONTENT "R\"header(@runtime_header@)header\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${c_headers}/Runtime.h ${c_headers}/DTypes.def)

add_subfloor_library(SubfloorTools
  CHeader.cpp
  CommandLine.cpp
  Link.cpp
  Npy.cpp
  OutputFiles.cpp
  Run.cpp
  TensorText.cpp

  LINK SubfloorCompiler SubfloorRuntime ${CMAKE_DL_LIBS}
  LLVM Support
)
target_include_directories(SubfloorTools PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
