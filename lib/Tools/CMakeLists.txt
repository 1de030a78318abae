add_subfloor_library(SubfloorTools
  CommandLine.cpp
  Npy.cpp
  OutputFiles.cpp
  Run.cpp
  TensorText.cpp

  LINK SubfloorCompiler SubfloorRuntime
  LLVM Support
)
