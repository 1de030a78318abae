// What the runtime asks of the driver, as the mock driver sees it.
// DEFINE: %{run} = %mock_cuda MOCK_CUDA=trace %run_on_mock %s --output=%t.npy
// DEFINE: %{check} = FileCheck %s --implicit-check-not=launch --implicit-check-not=copy
// RUN: %{run} --entry=shapes 2>&1 | %{check} --check-prefix=SHAPES
// RUN: %{run} --entry=on_host 2>&1 | %{check} --check-prefix=HOST
// RUN: %{run} --entry=pinned 2>&1 | %{check} --check-prefix=PINNED
// RUN: %{run} --entry=device_value 2>&1 | %{check} --check-prefix=VALUE
// RUN: not %{run} --entry=fails 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: not %{run} --entry=too_large 2>&1 | FileCheck %s --check-prefix=MEMORY
// RUN: not %mock_cuda MOCK_CUDA=no-device %run_on_mock %s --entry=shapes 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NO-DEVICE
// RUN: not %mock_cuda MOCK_CUDA=old-driver %run_on_mock %s --entry=shapes 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OLD-DRIVER

// NO-DEVICE: device error: no GPU
// OLD-DRIVER: device error: the NVIDIA driver is too old

// Recursion keeps these from being folded.
func.func private @opaque(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %isNegative = arith.cmpi slt, %n, %zero : i64
  %0 = scf.if %isNegative -> i64 {
    %1 = func.call @opaque(%zero) : (i64) -> i64
    scf.yield %1 : i64
  } else {
    scf.yield %n : i64
  }
  return %0 : i64
}

// No kernel computes the shape (P3).
// SHAPES: cuda: load
// SHAPES: cuda: launch {{.+}}_wide
// SHAPES: cuda: copy 1024 bytes from device to host
// SHAPES: cuda: 0 blocks left
func.func @shapes() -> tensor<?x?xf32> {
  %c32 = arith.constant 32 : i64
  %n = call @opaque(%c32) : (i64) -> i64
  %full = tensor.from_elements %n, %n : tensor<2xi64>
  %two = subfloor.fill_constant value(2) : tensor<i64>
  %half = subfloor.floordiv %full, %two : tensor<2xi64>, tensor<i64> -> tensor<2xi64>
  %0 = subfloor.fill_constant value(1.5) shape(%half : tensor<2xi64>) : tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// HOST: cuda: 0 blocks left
func.func @on_host() -> tensor<256xf32> {
  %0 = subfloor.fill_constant value(1.5) place(cpu) : tensor<256xf32>
  return %0 : tensor<256xf32>
}

// PINNED: cuda: 0 blocks left
func.func @pinned() -> tensor<256xf32> {
  %0 = subfloor.fill_constant value(1.5) place(pinned) : tensor<256xf32>
  return %0 : tensor<256xf32>
}

// The value is converted within the fill.
// VALUE: cuda: load
// VALUE: cuda: launch
// VALUE: cuda: copy 1024 bytes from device to host
// VALUE: cuda: 0 blocks left
func.func @device_value() -> tensor<256xf32> {
  %c3 = arith.constant 3 : i64
  %n = call @opaque(%c3) : (i64) -> i64
  %value = subfloor.fill_constant value(%n : i64) : tensor<f64>
  %0 = subfloor.fill_constant value(%value : tensor<f64>) : tensor<256xf32>
  return %0 : tensor<256xf32>
}

// FAILS: traffic.mlir:[[# @LINE + 6]]:8: division by zero
// FAILS: cuda: 0 blocks left
func.func @fails() -> tensor<256xi64> {
  %c0 = arith.constant 0 : i64
  %n = call @opaque(%c0) : (i64) -> i64
  %zeros = subfloor.fill_constant value(%n : i64) : tensor<256xi64>
  %0 = subfloor.floordiv %zeros, %zeros : tensor<256xi64>, tensor<256xi64> -> tensor<256xi64>
  return %0 : tensor<256xi64>
}

// MEMORY: out of memory: cannot allocate 40000000000 bytes on the GPU
func.func @too_large() -> tensor<10000000000xf32> {
  %0 = subfloor.fill_constant value(1.5) : tensor<10000000000xf32>
  return %0 : tensor<10000000000xf32>
}
