find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_program(SUBFLOOR_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR}
  REQUIRED)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

get_property(tools GLOBAL PROPERTY SUBFLOOR_TOOLS)
add_custom_target(check-subfloor
  COMMAND ${SUBFLOOR_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS ${tools}
  USES_TERMINAL)

add_subdirectory(CAPI)
add_subdirectory(Unit)
add_subdirectory(MockDriver)
add_subdirectory(Fuzz)
