# A project of its own, built against an installed Subfloor. See
# docs/embedding.md.
cmake_minimum_required(VERSION 3.20)
project(Embedding LANGUAGES C CXX)

find_package(Subfloor 0.1 REQUIRED)

add_executable(fold fold.cpp)
target_link_libraries(fold PRIVATE SubfloorDialect)

add_executable(jit jit.c)
target_link_libraries(jit PRIVATE SubfloorCAPI)
