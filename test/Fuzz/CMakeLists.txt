add_executable(paddle-fuzzer EXCLUDE_FROM_ALL PaddleFuzzer.cpp)
target_link_libraries(paddle-fuzzer PRIVATE SubfloorImport)
target_link_options(paddle-fuzzer PRIVATE -fsanitize=fuzzer)
