#!/usr/bin/env bash
# Every check that needs a GPU. Needs the wheel in dist/, and no LLVM.
# The Python must have pytest, and benchmarks/requirements-gpu.txt installed.
set -euo pipefail
cd "$(dirname "$0")/../.."

packages=$(mktemp -d)
trap 'rm -rf "$packages"' EXIT
python3 -m pip install --quiet --no-deps --target "$packages" dist/subfloor-*.whl
export PYTHONPATH="$packages" PATH="$packages/bin:$PATH"

# Without this, a machine that lacks a GPU or a library would skip tests and pass.
python3 -c '
import cupy, jax, subfloor, torch
subfloor.full(1, 0, "int8", device="cuda")
assert torch.cuda.is_available() and jax.devices("cuda")'

failed=()
check() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}
pytest=(python3 -m pytest -q --backend=cuda)
agreement=test/Integration/Agreement python=test/Integration/Python

# The tests of stock pipelines need LLVM's tools, and no GPU.
check "ops, roundings, layouts and fused programs" "${pytest[@]}" $agreement \
  --ignore=$agreement/test_pipelines.py
check "exhaustive tests" "${pytest[@]}" \
  $agreement/{all_16_bit_pairs,many_wide_pairs,past_2_31_elements}.py
check "divisions and jit on CUDA arrays, streams and graphs" "${pytest[@]}" $python/test_gpu.py
check "PyTorch operators" "${pytest[@]}" $python/test_torch_operators.py
# Some tests run out of memory on purpose, which is an error of the driver's API.
check memcheck compute-sanitizer --error-exitcode 1 --report-api-errors no \
  "${pytest[@]}" $agreement/test_{division,calls,gpu_layouts}.py
check "memcheck of the Python kernels" compute-sanitizer --error-exitcode 1 --report-api-errors no \
  "${pytest[@]}" $python/test_gpu.py -k 'each_division or test_jit and not graph'
for tool in racecheck synccheck; do
  check $tool compute-sanitizer --error-exitcode 1 --tool $tool \
    "${pytest[@]}" $agreement/test_gpu_layouts.py
done
check benchmarks python3 -m benchmarks --suite gpu,gpu-shapes,gpu-call

for step in "${failed[@]}"; do echo "FAILED: $step"; done
[ ${#failed[@]} -eq 0 ]
