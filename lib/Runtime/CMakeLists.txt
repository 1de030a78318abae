find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

add_subfloor_library(SubfloorRuntime
  Buffers.cpp
  ControlGroup.cpp
  CPU/Bypass.cpp
  CPU/HostLaunch.cpp
  CPU/Mover.cpp
  CPU/Shuffle.cpp
  CPU/Sweep.cpp
  CPU/Threads.cpp
  CPU/Tiling.cpp
  CPU/Transposition.cpp
  CPUFeatures.cpp
  CUDA/Cuda.cpp
  CUDA/DeviceLaunch.cpp
  CUDA/Driver.cpp
  CUDA/Modules.cpp
  EntryPoints.cpp
  Frame.cpp
  HostMemory.cpp
  Launch.cpp
  LoopNest.cpp
  Memory.cpp
  Results.cpp
  Signature.cpp
  StackGuard.cpp

  LINK Threads::Threads ${CMAKE_DL_LIBS}
)
# Eigen is header-only, so users of the installed runtime do not need it.
target_link_libraries(SubfloorRuntime PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
target_compile_options(SubfloorRuntime PRIVATE -fvisibility=hidden)

# The loops of these files go over a few dimensions or operands. Unrolled or
# vectorised, they only add to the time of a short call.
set_source_files_properties(Buffers.cpp CPU/HostLaunch.cpp Frame.cpp LoopNest.cpp
  Results.cpp PROPERTIES COMPILE_OPTIONS "-fno-tree-vectorize;-fno-unroll-loops")
