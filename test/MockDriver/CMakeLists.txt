# Tests find it as libcuda.so.1 by way of LD_LIBRARY_PATH, or by loading it.
add_library(SubfloorMockDriver SHARED Block.cpp HostModule.cpp MockDriver.cpp)
target_link_libraries(SubfloorMockDriver PRIVATE LLVM)
set_target_properties(SubfloorMockDriver PROPERTIES
  OUTPUT_NAME cuda
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(check-subfloor SubfloorMockDriver)
# The driver's handles are opaque to the runtime, so its function types differ.
target_compile_options(SubfloorMockDriver PRIVATE
  $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
