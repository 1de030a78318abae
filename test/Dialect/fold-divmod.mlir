// The arithmetic is held against NumPy in test/Integration/Agreement.
// RUN: subfloor-opt %s --canonicalize | FileCheck %s

// D7
// CHECK-LABEL: @roundings
// CHECK-DAG: %[[FLOOR_Q:.*]] = arith.constant dense<[-4, 3, -128]>
// CHECK-DAG: %[[FLOOR_R:.*]] = arith.constant dense<[1, 1, 0]>
// CHECK-DAG: %[[TRUNC_Q:.*]] = arith.constant dense<[-3, 3, -128]>
// CHECK-DAG: %[[TRUNC_R:.*]] = arith.constant dense<[-1, 1, 0]>
// CHECK-DAG: %[[CEIL_Q:.*]] = arith.constant dense<[-3, 4, -128]>
// CHECK-DAG: %[[CEIL_R:.*]] = arith.constant dense<[-1, -1, 0]>
// CHECK: return %[[FLOOR_Q]], %[[FLOOR_R]], %[[TRUNC_Q]], %[[TRUNC_R]], %[[CEIL_Q]], %[[CEIL_R]]
!bytes = tensor<3xi8>
func.func @roundings() -> (!bytes, !bytes, !bytes, !bytes, !bytes, !bytes) {
  %a = arith.constant dense<[-7, 7, -128]> : !bytes
  %b = arith.constant dense<[2, 2, -1]> : !bytes
  %0:2 = subfloor.divmod %a, %b : !bytes, !bytes -> !bytes
  %1:2 = subfloor.divmod %a, %b rounding(trunc) : !bytes, !bytes -> !bytes
  %2:2 = subfloor.divmod %a, %b rounding(ceil) : !bytes, !bytes -> !bytes
  return %0#0, %0#1, %1#0, %1#1, %2#0, %2#1 : !bytes, !bytes, !bytes, !bytes, !bytes, !bytes
}

// D9, F2
// CHECK-LABEL: @scalars
// CHECK-DAG: %[[R:.*]] = arith.constant dense<5.000000e-01> : tensor<10000000000xf32>
// CHECK-DAG: %[[Q:.*]] = arith.constant dense<[1.000000e+00, -2.000000e+00]>
// CHECK: return %[[R]], %[[Q]]
func.func @scalars() -> (tensor<10000000000xf32>, tensor<2xf32>) {
  %three = arith.constant 3.0 : f32
  %large = arith.constant dense<6.5> : tensor<10000000000xf32>
  %b = arith.constant dense<[2.0, -2.0]> : tensor<2xf32>
  %0:2 = subfloor.divmod %large, %three : tensor<10000000000xf32>, f32 -> tensor<10000000000xf32>
  %1 = subfloor.floordiv %three, %b : f32, tensor<2xf32> -> tensor<2xf32>
  return %0#1, %1 : tensor<10000000000xf32>, tensor<2xf32>
}

// D4, F4
// CHECK-LABEL: @zero_divisor
// CHECK: %[[ZEROS:.*]] = arith.constant dense<0> : tensor<3xi8>
// CHECK: %{{.*}}, %[[FAILS:.*]] = subfloor.divmod
// CHECK: return %[[FAILS]], %[[ZEROS]], %[[ZEROS]]
func.func @zero_divisor() -> (!bytes, !bytes, !bytes) {
  %a = arith.constant dense<[1, 2, 3]> : !bytes
  %zero = arith.constant 0 : i8
  %0:2 = subfloor.divmod %a, %zero : !bytes, i8 -> !bytes
  %1:2 = subfloor.divmod %a, %zero on_zero(zero) : !bytes, i8 -> !bytes
  return %0#1, %1#0, %1#1 : !bytes, !bytes, !bytes
}

// CHECK-LABEL: @by_one
// CHECK-SAME: (%[[X:.*]]: tensor<3xi8>)
// CHECK-NEXT: %[[ZEROS:.*]] = arith.constant dense<0>
// CHECK-NEXT: return %[[X]], %[[ZEROS]]
func.func @by_one(%x: !bytes) -> (!bytes, !bytes) {
  %one = arith.constant 1 : i8
  %q, %r = subfloor.divmod %x, %one rounding(ceil) : !bytes, i8 -> !bytes
  return %q, %r : !bytes, !bytes
}

// Only a floored quotient has an op of its own.
// CHECK-LABEL: @unused_remainder
// CHECK-NEXT: subfloor.floordiv %arg0, %arg0 on_zero(zero) broadcast(static)
// CHECK-NEXT: subfloor.divmod %arg0, %arg0 rounding(ceil)
func.func @unused_remainder(%x: !bytes) -> (!bytes, !bytes) {
  %0:2 = subfloor.divmod %x, %x on_zero(zero) broadcast(static) : !bytes, !bytes -> !bytes
  %1:2 = subfloor.divmod %x, %x rounding(ceil) : !bytes, !bytes -> !bytes
  return %0#0, %1#0 : !bytes, !bytes
}

// CHECK-LABEL: @refined_results
// CHECK-NEXT: subfloor.divmod %arg0, %arg1 broadcast(static) : tensor<3xi8>, tensor<?xi8> -> tensor<3xi8>
// CHECK-COUNT-2: tensor.cast
func.func @refined_results(%a: !bytes, %b: tensor<?xi8>) -> (tensor<?xi8>, tensor<?xi8>) {
  %erased = tensor.cast %a : !bytes to tensor<?xi8>
  %q, %r = subfloor.divmod %erased, %b broadcast(static) : tensor<?xi8>, tensor<?xi8> -> tensor<?xi8>
  return %q, %r : tensor<?xi8>, tensor<?xi8>
}

// D10: a 1 that came into the type would begin to stretch.
// CHECK-LABEL: @hidden_one_stays_hidden
// CHECK: subfloor.floordiv {{.*}} : tensor<?xi8>, tensor<?xi8> -> tensor<?xi8>
// CHECK: subfloor.floordiv {{.*}} : tensor<3xi8>, tensor<?xi8> -> tensor<3xi8>
func.func @hidden_one_stays_hidden(%open: tensor<?xi8>) -> (tensor<?xi8>, !bytes) {
  %one = arith.constant dense<1> : tensor<1xi8>
  %erased = tensor.cast %one : tensor<1xi8> to tensor<?xi8>
  %three = arith.constant dense<[1, 2, 3]> : !bytes
  %0 = subfloor.floordiv %open, %erased broadcast(static) : tensor<?xi8>, tensor<?xi8> -> tensor<?xi8>
  %1 = subfloor.floordiv %three, %erased broadcast(static) : !bytes, tensor<?xi8> -> !bytes
  return %0, %1 : tensor<?xi8>, !bytes
}

// CHECK-LABEL: @checks
// CHECK-NOT: "holds"
// CHECK: subfloor.check %false, bad_extent, "fails"
// CHECK-NEXT: subfloor.check %arg0, bad_extent, "open"
func.func @checks(%open: i1) {
  %true = arith.constant true
  %false = arith.constant false
  subfloor.check %true, bad_extent, "holds"
  subfloor.check %false, bad_extent, "fails"
  subfloor.check %open, bad_extent, "open"
  return
}
