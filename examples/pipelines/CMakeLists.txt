# A compiler of its own that takes only the division pass from an installed
# Subfloor. See docs/pipelines.md.
cmake_minimum_required(VERSION 3.20)
project(Pipelines LANGUAGES C CXX)

find_package(Subfloor 0.2 REQUIRED)
add_executable(expand expand.cpp)
target_link_libraries(expand PRIVATE SubfloorDivision)
