// RUN: rm -rf %t && mkdir -p %t/out && cd %t
// RUN: %python -c "import numpy as np; np.save('a', np.int32([7, -7])); \
// RUN:   np.save('b', np.int32([2, 2])); np.save('zero', np.int32([2, 0]))"
// DEFINE: %{run} = subfloor-run %s --input=a.npy

// RUN: %{run} --input=b.npy --threads=2 --repeat=3 2>&1 | FileCheck %s
// CHECK:      median of 3 runs: {{[0-9.]+}} ms
// CHECK-NEXT: int32[2] = [3, -4]
// CHECK-NEXT: int32[2] = [0, -1]

// Results past the last --output are printed. An output may replace an input,
// and a link is written through.
// RUN: cp b.npy both.npy && ln -s both.npy link.npy
// RUN: %{run} --input=both.npy --output=link.npy | FileCheck %s --check-prefix=REST
// RUN: %python -c "import numpy as np; assert list(np.load('both.npy')) == [3, -4]"
// REST-NOT: [3, -4]
// REST:     int32[2] = [0, -1]

// RUN: not %{run} 2>&1 | FileCheck %s --check-prefix=INPUTS
// INPUTS: error: @main takes 2 argument(s), but got 1 --input file(s)
// RUN: not %{run} --input=b.npy --output=out/1 --output=out/2 --output=out/3 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OUTPUTS
// OUTPUTS: error: @main has 2 result(s), but got 3 --output file(s)
// RUN: not %{run} --input=b.npy --output=out/1 --output=out/./1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TWICE
// TWICE: error: 'out/./1': named as two outputs
// RUN: not %{run} --input=missing.npy 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not subfloor-run missing.mlir 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not %{run} --input=b.npy --output=out/1 --output=missing/2 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MISSING
// MISSING: error: 'missing{{.*}}': No such file or directory
// RUN: not %{run} --input=b.npy --output=out/1 --output=/dev/full 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FULL
// RUN: not %{run} --input=b.npy 2>err >/dev/full && FileCheck %s --check-prefix=FULL <err
// FULL: error: {{.*}}: No space left on device
// RUN: not %{run} --entry=absent 2>&1 | FileCheck %s --check-prefix=ENTRY
// ENTRY: error: {{.*}}absent{{.*}}main
// RUN: not %{run} --threads=-1 2>&1 | FileCheck %s --check-prefix=THREADS
// THREADS: error: --threads cannot be negative
// RUN: not %{run} --input=zero.npy --output=out/1 2>&1 | FileCheck %s --check-prefix=ZERO

// No failure has left a file behind.
// RUN: ls -A out | count 0

func.func @main(%a: tensor<?xi32>, %b: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  // ZERO: run.mlir:[[@LINE+1]]:8: division by zero
  %0 = subfloor.floordiv %a, %b : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  %1 = subfloor.floordiv %b, %a : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %0, %1 : tensor<?xi32>, tensor<?xi32>
}
