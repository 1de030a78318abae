cmake_minimum_required(VERSION 3.20)
project(Subfloor VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include_directories(include)
# Contraction would change the folder's floating-point results.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -ffp-contract=off
  -ffunction-sections -fdata-sections
  $<$<COMPILE_LANGUAGE:CXX>:-fvisibility-inlines-hidden>)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(AddSubfloor)

option(SUBFLOOR_RUNTIME_ONLY "Build only the runtime, which needs no MLIR" OFF)
if(SUBFLOOR_RUNTIME_ONLY)
  add_subdirectory(lib/Runtime)
  return()
endif()

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR
    "Subfloor needs MLIR 22, but found ${LLVM_PACKAGE_VERSION}; set MLIR_DIR")
endif()

include(CMakeDependentOption)
cmake_dependent_option(SUBFLOOR_LINK_MLIR_DYLIB
  "Link the shared libMLIR and libLLVM, not their static archives"
  ON "TARGET MLIR" OFF)
option(SUBFLOOR_INCLUDE_TESTS "Add the check-subfloor target" ON)

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
if(NOT SUBFLOOR_LINK_MLIR_DYLIB)
  include(StaticUpstream)
endif()

include_directories(SYSTEM
  ${PROJECT_BINARY_DIR}/include ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
if(NOT LLVM_ENABLE_RTTI)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()

add_subdirectory(include/subfloor)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(python)
if(NOT SKBUILD)
  include(InstallSubfloor)
endif()
if(SUBFLOOR_INCLUDE_TESTS)
  add_subdirectory(test)
endif()
