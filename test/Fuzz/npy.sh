#!/usr/bin/env bash
# Fuzzes the .npy reader and the printer under sanitizers: npy.sh [SECONDS].
set -euo pipefail
cd "$(dirname "$0")/../.."
work=build/fuzz/npy
mkdir -p $work/corpus

clang++-22 -std=c++17 -O1 -g -fsanitize=fuzzer,address,undefined \
  -fno-sanitize-recover=all -Iinclude -isystem "$(llvm-config-22 --includedir)" \
  test/Fuzz/NpyFuzzer.cpp lib/Tools/{Npy,TensorText}.cpp \
  -L"$(llvm-config-22 --libdir)" -lLLVM -o $work/fuzzer

.venv/bin/python - $work/corpus <<'PYTHON'
import sys
import numpy as np
for i, dtype in enumerate("? i1 >u2 i4 u8 f2 V2 >f4 f8 >c8 c16".split()):
    array = np.zeros((2, 3, 1)[: i % 4], dtype, order="CF"[i % 2])
    with open(f"{sys.argv[1]}/{i}.npy", "wb") as file:
        np.lib.format.write_array(file, array, (i % 3 + 1, 0))
PYTHON

$work/fuzzer $work/corpus -max_total_time="${1:-60}" -artifact_prefix=$work/
