#!/usr/bin/env bash
# Takes days.mlir through each stage. `./dev demo` builds the tools and runs it.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$(dirname "$0")"/*.mlir "$work"
cd "$work"

step() {
  printf '\n== %s\n$ %s\n' "$1" "$2"
  eval "$2"
}

"${PYTHON:-python3}" - <<'PYTHON'
import numpy as np
np.save("seconds.npy", np.int64([-86401, -1, 0, 86399, 1700000000]))
np.save("a.npy", np.int32([7, -7]))
np.save("b.npy", np.int32([2, 0]))
PYTHON

step "The program" \
  "cat days.mlir"
step "Folded: the constant division is gone" \
  "subfloor-opt days.mlir --canonicalize"
step "Lowered to upstream dialects (the first lines)" \
  "subfloor-opt days.mlir --subfloor-to-linalg | cut -c-100 | sed -n 1,16p"
step "Machine code for AVX2 (some of its multiplications: it has no division)" \
  "subfloor-compile days.mlir --triple=x86_64-linux-gnu --cpu=x86-64-v3 --emit=asm | grep mul | sed -n 1,4p"
step "Run on [-86401, -1, 0, 86399, 1700000000]" \
  "subfloor-run days.mlir --input=seconds.npy"
step "[7, -7] // [2, 0] is an error with a source location" \
  "! subfloor-run divide.mlir --entry=divide --input=a.npy --input=b.npy 2>&1"
