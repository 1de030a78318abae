# The package is assembled in <build>/python, ready to import.
if(NOT SKBUILD AND Python3_EXECUTABLE)
  set(Python_EXECUTABLE ${Python3_EXECUTABLE})
endif()
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module NumPy)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  set(severity STATUS)
  if(SKBUILD)
    set(severity FATAL_ERROR)
  endif()
  message(${severity}
    "Not building the Python package: it needs Python.h, NumPy and nanobind")
  return()
endif()

add_compile_options(-frtti)
nanobind_add_module(SubfloorPython NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  NB_DOMAIN subfloor
  src/Accelerate.cpp
  src/Array.cpp
  src/Call.cpp
  src/Compile.cpp
  src/Divide.cpp
  src/DivisionKernel.cpp
  src/DLPack.cpp
  src/Elementwise.cpp
  src/Fill.cpp
  src/Function.cpp
  src/InnerLoop.cpp
  src/Jit.cpp
  src/Module.cpp
  src/NumPy.cpp
  src/Patch.cpp
  src/Text.cpp
  src/Torch.cpp
  src/TorchAllocator.cpp
  src/UFunc.cpp
  src/View.cpp
)
set(package ${CMAKE_CURRENT_BINARY_DIR}/subfloor)
set_target_properties(SubfloorPython PROPERTIES
  OUTPUT_NAME _subfloor LIBRARY_OUTPUT_DIRECTORY ${package})
target_include_directories(SubfloorPython PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(SubfloorPython PRIVATE
  SUBFLOOR_VERSION="${PROJECT_VERSION}"
  NO_IMPORT_ARRAY
  NO_IMPORT_UFUNC
  NPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION
  NPY_TARGET_VERSION=NPY_2_0_API_VERSION
  PY_ARRAY_UNIQUE_SYMBOL=subfloorNumPyAPI
  PY_UFUNC_UNIQUE_SYMBOL=subfloorUFuncAPI)
target_link_libraries(SubfloorPython PRIVATE
  Python::NumPy SubfloorCompiler SubfloorImport SubfloorRuntime)
# Our LLVM must not meet those of JAX, Numba and Triton in the same process.
file(CONFIGURE OUTPUT exports.map
  CONTENT "{ global: PyInit__subfloor; local: *; };\n")
target_link_options(SubfloorPython PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)

file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS
  RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/subfloor subfloor/*.py* subfloor/*.typed)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/subfloor/${file}
    ${package}/${file} SYMBOLIC)
endforeach()

# In the wheel the tools are part of the extension, to share its copy of LLVM.
set(tool_list "")
if(SKBUILD)
  foreach(name opt run compile translate)
    set(tool subfloor-${name})
    set(source ${PROJECT_SOURCE_DIR}/tools/${tool}/${tool}.cpp)
    set_source_files_properties(${source} PROPERTIES
      COMPILE_DEFINITIONS main=${name}Main)
    target_sources(SubfloorPython PRIVATE ${source})
    get_target_property(libraries ${tool} LINK_LIBRARIES)
    target_link_libraries(SubfloorPython PRIVATE ${libraries})
    string(APPEND tool_list "SUBFLOOR_TOOL(\"${tool}\", ${name}Main)\n")
  endforeach()

  # MLIR initializes every back end of LLVM. Empty initializers keep the ones
  # that Subfloor has no use for, a third of the wheel, out of the link.
  set(omitted ${LLVM_TARGETS_TO_BUILD})
  list(REMOVE_ITEM omitted AArch64 NVPTX X86 ${LLVM_NATIVE_ARCH})
  set(initializers "")
  foreach(target IN LISTS omitted)
    foreach(part AsmParser AsmPrinter Target TargetInfo TargetMC)
      string(APPEND initializers "void LLVMInitialize${target}${part}() {}\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT OmittedTargets.cpp
    CONTENT "extern \"C\" {\n${initializers}}\n")
  target_sources(SubfloorPython PRIVATE OmittedTargets.cpp)

  install(TARGETS SubfloorPython SubfloorRuntime
    LIBRARY DESTINATION subfloor COMPONENT Python
    ARCHIVE DESTINATION subfloor/lib COMPONENT Python)
  include(Notices)
endif()
file(CONFIGURE OUTPUT Tools.def CONTENT "${tool_list}#undef SUBFLOOR_TOOL\n")
