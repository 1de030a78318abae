add_subdirectory(Dialect)
if(TARGET SubfloorCompiler)
  add_subdirectory(Tools)
endif()
