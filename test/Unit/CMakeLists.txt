find_package(GTest REQUIRED)

# Builds `name` in this directory, for a .test file to run.
function(add_subfloor_unit_test name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gtest_main)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(check-subfloor ${name})
endfunction()

add_subfloor_unit_test(DialectTest DivisionRangesTest.cpp ScalarTest.cpp
  LINK SubfloorDialect)

set(program ${CMAKE_CURRENT_SOURCE_DIR}/Inputs/program.mlir)
add_custom_command(OUTPUT program.o
  COMMAND subfloor-compile ${program} --emit=obj -o program.o
  DEPENDS subfloor-compile ${program})
add_subfloor_unit_test(RuntimeTest
  RuntimeLaunchTest.cpp RuntimeLimitsTest.cpp RuntimeMoverTest.cpp
  RuntimeTest.cpp program.o
  LINK SubfloorRuntime)
