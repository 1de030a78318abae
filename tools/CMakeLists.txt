add_subdirectory(subfloor-opt)
