#!/usr/bin/env bash
# Runs the tests of the build in $1, which has ASan and UBSan. See ./dev sanitize.
set -euo pipefail
build=$(realpath "$1")
cd "$(dirname "$0")/.."

# The runtime needs no LLVM, so it can be built once more, for TSan.
clang++ -std=c++17 -O1 -g -fsanitize=thread -Iinclude -isystem /usr/include/eigen3 \
  lib/Runtime/{.,CPU,CUDA}/*.cpp test/Unit/Runtime{,Launch}Test.cpp "$build/test/Unit/program.o" \
  -lgtest_main -lgtest -o "$build/RuntimeTest-tsan"
TSAN_OPTIONS=die_after_fork=0 "$build/RuntimeTest-tsan" --gtest_brief=1

# LLVM's inline allocators poison memory that its uninstrumented library reuses.
export ASAN_OPTIONS=allow_user_poisoning=0:allocator_may_return_null=1
# Reports go to files, for two reasons. ASan warns in every process that the
# compiler switches stacks, and a test that expects a failure would hide a report.
reports=$build/reports
rm -rf "$reports" && mkdir "$reports"
ASAN_OPTIONS+=:log_path=$reports/report
trap 'grep -rlE "ERROR|runtime error" "$reports" | xargs -r cat | grep . && exit 1' EXIT
lit -sv "$build/test"

# Python is not instrumented, and does not free everything at exit.
preload=("$(clang++ -print-file-name="libclang_rt.asan-$(uname -m).so")"
  "$(clang++ -print-file-name=libstdc++.so)")
run_pytest() {
  PATH=$build/bin:$PATH PYTHONPATH=$build/python LD_PRELOAD=${preload[*]} \
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 \
    pytest -q --capture=sys --numprocesses="$(nproc)" --maxprocesses=8 "$@"
}
run_pytest test/Integration/Python/test_{compile,divide,fill,jit,jit_values,patch,ufuncs}.py
run_pytest test/Integration/Agreement --backend={folded,cpu,mock-cuda}
