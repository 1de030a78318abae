# The initial cache of a wheel's build. The flags are those of ./dev, so that
# ccache serves both.
set(SUBFLOOR_LINK_MLIR_DYLIB OFF CACHE BOOL "")
set(SUBFLOOR_INCLUDE_TESTS OFF CACHE BOOL "")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")

# Without these the defaults do, with a slower build and a larger wheel.
find_program(SUBFLOOR_CCACHE ccache)
find_program(SUBFLOOR_CLANG clang++-22)
find_program(SUBFLOOR_LLD ld.lld-22)
if(SUBFLOOR_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ccache CACHE STRING "")
endif()
set(flags "-s -Wl,--gc-sections,--as-needed")
if(SUBFLOOR_CLANG AND SUBFLOOR_LLD)
  set(CMAKE_C_COMPILER clang-22 CACHE STRING "")
  set(CMAKE_CXX_COMPILER clang++-22 CACHE STRING "")
  string(APPEND flags " -fuse-ld=lld -Wl,-O2")
endif()
set(CMAKE_MODULE_LINKER_FLAGS ${flags} CACHE STRING "")
