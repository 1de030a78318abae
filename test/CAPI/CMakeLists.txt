add_executable(subfloor-capi-test capi.c)
target_link_libraries(subfloor-capi-test PRIVATE SubfloorCAPI)
set_target_properties(subfloor-capi-test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(check-subfloor subfloor-capi-test)
