# Installs the libraries, tools and headers, and the package that finds them.

include(CMakePackageConfigHelpers)

# The directories are fixed, as in LLVM: tools look for the runtime in ../lib.
set(package_dir lib/cmake/Subfloor)

get_property(libraries GLOBAL PROPERTY SUBFLOOR_LIBRARIES)
get_property(tools GLOBAL PROPERTY SUBFLOOR_TOOLS)
foreach(target IN LISTS libraries tools)
  get_target_property(directory ${target} SOURCE_DIR)
  file(RELATIVE_PATH directory ${PROJECT_SOURCE_DIR} ${directory})
  if(NOT directory MATCHES "^(lib|tools)/")
    continue()
  endif()
  # The runtime is exported alone, so that its users need no MLIR.
  set(export SubfloorTargets)
  if(target STREQUAL "SubfloorRuntime")
    set(export SubfloorRuntimeTargets)
  endif()
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} EXPORT ${export}
    RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib
    INCLUDES DESTINATION include)
endforeach()
install(EXPORT SubfloorRuntimeTargets DESTINATION ${package_dir})
install(EXPORT SubfloorTargets DESTINATION ${package_dir})

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include
  DESTINATION .
  FILES_MATCHING REGEX "\\.(def|h|inc|td)$" PATTERN CMakeFiles EXCLUDE)

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/SubfloorConfig.cmake.in
  package/SubfloorConfig.cmake INSTALL_DESTINATION ${package_dir})
# A project that asks for an earlier release builds with this one too.
write_basic_package_version_file(package/SubfloorConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
