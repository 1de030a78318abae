add_subdirectory(subfloor-compile)
add_subdirectory(subfloor-opt)
add_subdirectory(subfloor-run)
add_subdirectory(subfloor-translate)
