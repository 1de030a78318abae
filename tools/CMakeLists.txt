add_subdirectory(subfloor-opt)
if(TARGET SubfloorCompiler)
  add_subdirectory(subfloor-run)
endif()
