// Runs on the mock driver, which needs kernels as bitcode.
// UNSUPPORTED: sanitizers
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{driver} = env LD_LIBRARY_PATH=%build_dir/test/MockDriver
// DEFINE: %{cuda} = --target=cuda --device-format=bitcode

// RUN: %python -c "import numpy as np; np.save('b', np.int32([[7]])); \
// RUN:   np.save('a', np.int32(range(-150, 150)).reshape(100, 3).T)"
// RUN: %{driver} subfloor-run %s %{cuda} --input=a.npy --input=b.npy --output=q.npy --repeat=2
// RUN: %python -c "import numpy as np; assert np.array_equal(np.load('q.npy'), np.load('a.npy') // 7)"

// RUN: %{driver} MOCK_CUDA=no-device not subfloor-run %s %{cuda} --input=a.npy --input=b.npy 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ABSENT
// ABSENT: error: {{.*}}device error

// RUN: %{driver} subfloor-compile %s %{cuda} --emit=shared -o libq.so --header=q.h
// RUN: cc -I. %S/Inputs/device_call.c ./libq.so -o call
// RUN: %{driver} %t/call | FileCheck %s
// CHECK: on the GPU: 1
// CHECK: 3 -4

func.func @main(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %q = subfloor.floordiv %a, %b : tensor<?x?xi32>, tensor<?x?xi32> -> tensor<?x?xi32>
  return %q : tensor<?x?xi32>
}
