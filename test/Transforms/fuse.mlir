// RUN: subfloor-opt %s --split-input-file --subfloor-stage-linalg --subfloor-fuse \
// RUN:   | FileCheck %s --implicit-check-not=linalg.generic

// A value with several users, and ops that only share an input, are one loop.
// CHECK-LABEL: @shared_values
// CHECK: %[[RESULTS:.+]]:3 = linalg.generic {{.+}} ins(%arg0, %arg1 :
// CHECK-COUNT-2: subfloor_exec.divmod
// CHECK: return
func.func @shared_values(%t: tensor<?xi64>, %n: i64) -> (tensor<?xi64>, tensor<?xi64>, tensor<?xi64>) {
  %q, %r = subfloor.divmod %t, %n : tensor<?xi64>, i64 -> tensor<?xi64>
  %u = subfloor.floordiv %q, %n : tensor<?xi64>, i64 -> tensor<?xi64>
  %sum = arith.addi %u, %q : tensor<?xi64>
  %square = arith.muli %t, %t : tensor<?xi64>
  return %r, %sum, %square : tensor<?xi64>, tensor<?xi64>, tensor<?xi64>
}

// -----

// The read in between needs the first result, so that cannot move down.
// CHECK-LABEL: @read_in_between
// CHECK: linalg.generic
// CHECK: tensor.extract
// CHECK: linalg.generic
func.func @read_in_between(%a: tensor<8xi32>, %i: index) -> tensor<8xi32> {
  %square = arith.muli %a, %a : tensor<8xi32>
  %one = tensor.extract %square[%i] : tensor<8xi32>
  %q = subfloor.floordiv %square, %one : tensor<8xi32>, i32 -> tensor<8xi32>
  return %q : tensor<8xi32>
}

// -----

// Nothing says that these have the same extent.
// CHECK-LABEL: @unrelated
// CHECK-COUNT-2: linalg.generic
func.func @unrelated(%a: tensor<?xi32>, %b: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %0 = arith.muli %a, %a : tensor<?xi32>
  %1 = arith.muli %b, %b : tensor<?xi32>
  return %0, %1 : tensor<?xi32>, tensor<?xi32>
}

// -----

// One of these must fail when it runs, and one op of both would be invalid.
// CHECK-LABEL: @unequal_extents
// CHECK-COUNT-2: linalg.generic
func.func @unequal_extents(%a: tensor<4xi32>, %x: tensor<?xi32>, %b: tensor<5xi32>) -> (tensor<4xi32>, tensor<5xi32>) {
  %0 = subfloor.floordiv %a, %x broadcast(static) : tensor<4xi32>, tensor<?xi32> -> tensor<4xi32>
  %1 = subfloor.floordiv %x, %b broadcast(static) : tensor<?xi32>, tensor<5xi32> -> tensor<5xi32>
  return %0, %1 : tensor<4xi32>, tensor<5xi32>
}

// -----

// A splat divisor is a scalar to the kernel, and is never stored.
// CHECK-LABEL: @splat
// CHECK-NOT: {{tensor.splat|linalg.fill}}
// CHECK: linalg.generic {{.+}} ins(%arg0 : tensor<?xi32>)
// CHECK: return
func.func @splat(%a: tensor<?xi32>, %n: i32, %size: index) -> tensor<?xi32> {
  %splat = tensor.splat %n[%size] : tensor<?xi32>
  %q = arith.floordivsi %a, %splat : tensor<?xi32>
  return %q : tensor<?xi32>
}
