#!/usr/bin/env bash
# Every check that needs a GPU. Needs the wheel in dist/, and no LLVM.
# The Python must have pytest, and benchmarks/requirements-gpu.txt installed.
set -euo pipefail
cd "$(dirname "$0")/../.."

packages=$(mktemp -d)
trap 'rm -rf "$packages"' EXIT
python3 -m pip install --quiet --no-deps --target "$packages" dist/subfloor-*.whl
export PYTHONPATH="$packages" PATH="$packages/bin:$PATH"

# Without this, a machine with no GPU would skip every test and pass.
python3 -c 'import subfloor; subfloor.full(1, 0, "int8", device="cuda")'

status=0
check() { "$@" || status=1; }
check python3 -m pytest -q --backend=cuda test/Integration/Agreement
check python3 -m pytest -q --backend=cuda \
  test/Integration/Agreement/{all_16_bit_pairs,many_wide_pairs,past_2_31_elements}.py
# Neither the mock driver nor Dask comes with the wheel.
check python3 -m pytest -q --backend=cuda test/Integration/Python --ignore=test/Integration/Python/test_cuda.py -k 'not dask'
# Some tests run out of memory on purpose, which is an error of the driver's API.
check compute-sanitizer --error-exitcode 1 --report-api-errors no \
  python3 -m pytest -q --backend=cuda test/Integration/Agreement/test_{division,calls}.py
check python3 -m benchmarks --suite gpu,gpu-shapes,gpu-call
exit $status
