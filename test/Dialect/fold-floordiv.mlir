// The arithmetic is held against NumPy in test/Integration/Agreement.
// RUN: subfloor-opt %s --canonicalize --mlir-elide-elementsattrs-if-larger=16 \
// RUN:   | FileCheck %s

// CHECK-LABEL: @broadcast
// CHECK-NEXT: arith.constant dense<{{\[}}[4, -5, 2], [-5, 4, -3]]> : tensor<2x3xi32>
// CHECK-NEXT: tensor.cast
// CHECK-NEXT: return
func.func @broadcast() -> tensor<?x?xi32> {
  %a = arith.constant dense<[[9], [-9]]> : tensor<2x1xi32>
  %b = arith.constant dense<[2, -2, 4]> : tensor<3xi32>
  %erased = tensor.cast %a : tensor<2x1xi32> to tensor<?x?xi32>
  %q = subfloor.floordiv %erased, %b : tensor<?x?xi32>, tensor<3xi32> -> tensor<?x?xi32>
  return %q : tensor<?x?xi32>
}

// CHECK-LABEL: @signedness
// CHECK-DAG: %[[OWN:.*]] = subfloor.constant dense<[28, 0]> : tensor<2xui8>
// CHECK-DAG: %[[UNSIGNED:.*]] = arith.constant dense<[28, 0]> : tensor<2xi8>
// CHECK-DAG: %[[SIGNED:.*]] = arith.constant dense<[-8, -128]> : tensor<2xi8>
// CHECK: return %[[OWN]], %[[UNSIGNED]], %[[SIGNED]]
func.func @signedness() -> (tensor<2xui8>, tensor<2xi8>, tensor<2xi8>) {
  %a = subfloor.constant dense<[200, 128]> : tensor<2xui8>
  %b = subfloor.constant dense<[7, 255]> : tensor<2xui8>
  %0 = subfloor.floordiv %a, %b : tensor<2xui8>, tensor<2xui8> -> tensor<2xui8>
  %c = arith.constant dense<[200, 128]> : tensor<2xi8>
  %d = arith.constant dense<[7, 255]> : tensor<2xi8>
  %1 = subfloor.floordiv %c, %d dtype(uint8) : tensor<2xi8>, tensor<2xi8> -> tensor<2xi8>
  %2 = subfloor.floordiv %c, %d : tensor<2xi8>, tensor<2xi8> -> tensor<2xi8>
  return %0, %1, %2 : tensor<2xui8>, tensor<2xi8>, tensor<2xi8>
}

// F1
// CHECK-LABEL: @any_constant_like_op
// CHECK-NEXT: arith.constant dense<[3.000000e+00, -4.000000e+00]>
// CHECK-NEXT: return
func.func @any_constant_like_op() -> tensor<2xf32> {
  %a = "tosa.const"() {values = dense<[7.0, -7.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %b = arith.constant dense<2.0> : tensor<f32>
  %q = subfloor.floordiv %a, %b : tensor<2xf32>, tensor<f32> -> tensor<2xf32>
  return %q : tensor<2xf32>
}

// CHECK-LABEL: @resource
// CHECK-NEXT: arith.constant dense<[3, -4]> : tensor<2xi32>
// CHECK-NEXT: return
func.func @resource() -> tensor<2xi32> {
  %a = arith.constant dense_resource<sevens> : tensor<2xi32>
  %b = arith.constant dense_resource<unaligned_two> : tensor<i32>
  %q = subfloor.floordiv %a, %b : tensor<2xi32>, tensor<i32> -> tensor<2xi32>
  return %q : tensor<2xi32>
}

// CHECK-LABEL: @unreadable_resources
// CHECK-COUNT-3: subfloor.floordiv
func.func @unreadable_resources() -> (tensor<2xi32>, tensor<3xi32>, tensor<1xi32>) {
  %two = arith.constant dense<2> : tensor<i32>
  %elided = arith.constant dense_resource<__elided__> : tensor<2xi32>
  %short = arith.constant dense_resource<sevens> : tensor<3xi32>
  %long = arith.constant dense_resource<sevens> : tensor<1xi32>
  %0 = subfloor.floordiv %elided, %two : tensor<2xi32>, tensor<i32> -> tensor<2xi32>
  %1 = subfloor.floordiv %short, %two : tensor<3xi32>, tensor<i32> -> tensor<3xi32>
  %2 = subfloor.floordiv %two, %long : tensor<i32>, tensor<1xi32> -> tensor<1xi32>
  return %0, %1, %2 : tensor<2xi32>, tensor<3xi32>, tensor<1xi32>
}

// F2: the operands hold 3 bytes, so the limit is 2^20 + 3.
// CHECK-LABEL: @growth
// CHECK: %[[FOLDED:.*]] = arith.constant dense_resource<__elided__> : tensor<524289x2xi8>
// CHECK: %[[DECLINED:.*]] = subfloor.floordiv {{.*}} -> tensor<524290x2xi8>
// CHECK: return %[[FOLDED]], %[[DECLINED]]
func.func @growth() -> (tensor<524289x2xi8>, tensor<524290x2xi8>) {
  %row = arith.constant dense<[2, 3]> : tensor<2xi8>
  %a = arith.constant dense<9> : tensor<524289x1xi8>
  %b = arith.constant dense<9> : tensor<524290x1xi8>
  %0 = subfloor.floordiv %a, %row : tensor<524289x1xi8>, tensor<2xi8> -> tensor<524289x2xi8>
  %1 = subfloor.floordiv %b, %row : tensor<524290x1xi8>, tensor<2xi8> -> tensor<524290x2xi8>
  return %0, %1 : tensor<524289x2xi8>, tensor<524290x2xi8>
}

// D4, F4
// CHECK-LABEL: @zero_divisor
// CHECK-DAG: %[[ZERO:.*]] = arith.constant dense<[1, 0]> : tensor<2xi64>
// CHECK-DAG: %[[NONE:.*]] = arith.constant dense<> : tensor<0x2xi64>
// CHECK-DAG: %[[FAILS:.*]] = subfloor.floordiv
// CHECK: return %[[FAILS]], %[[ZERO]], %[[NONE]]
func.func @zero_divisor() -> (tensor<2xi64>, tensor<2xi64>, tensor<0x2xi64>) {
  %a = arith.constant dense<5> : tensor<2xi64>
  %b = arith.constant dense<[3, 0]> : tensor<2xi64>
  %none = arith.constant dense<> : tensor<0x1xi64>
  %0 = subfloor.floordiv %a, %b : tensor<2xi64>, tensor<2xi64> -> tensor<2xi64>
  %1 = subfloor.floordiv %a, %b on_zero(zero) : tensor<2xi64>, tensor<2xi64> -> tensor<2xi64>
  %2 = subfloor.floordiv %none, %b : tensor<0x1xi64>, tensor<2xi64> -> tensor<0x2xi64>
  return %0, %1, %2 : tensor<2xi64>, tensor<2xi64>, tensor<0x2xi64>
}

// CHECK-LABEL: @hidden_mismatch_stays
// CHECK: subfloor.floordiv {{.*}} : tensor<?xi32>, tensor<2xi32> -> tensor<2xi32>
func.func @hidden_mismatch_stays(%a: tensor<3xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
  %erased = tensor.cast %a : tensor<3xi32> to tensor<?xi32>
  %q = subfloor.floordiv %erased, %b : tensor<?xi32>, tensor<2xi32> -> tensor<2xi32>
  return %q : tensor<2xi32>
}

// CHECK-LABEL: @refined_result
// CHECK-NEXT: subfloor.floordiv {{.*}} -> tensor<?x4x0xf32>
func.func @refined_result(%a: tensor<?x?x0xf32>, %b: tensor<1x4x?xf32>) -> tensor<?x?x?xf32> {
  %q = subfloor.floordiv %a, %b : tensor<?x?x0xf32>, tensor<1x4x?xf32> -> tensor<?x?x?xf32>
  return %q : tensor<?x?x?xf32>
}

// CHECK-LABEL: @by_one
// CHECK-SAME: (%[[X:.*]]: tensor<?x4xi32>)
// CHECK-NEXT: return %[[X]]
func.func @by_one(%x: tensor<?x4xi32>) -> tensor<?x4xi32> {
  %ones = arith.constant dense<1> : tensor<4xi32>
  %q = subfloor.floordiv %x, %ones : tensor<?x4xi32>, tensor<4xi32> -> tensor<?x4xi32>
  return %q : tensor<?x4xi32>
}

// A float is floored, the shape grows, and the `?` might not be 4.
// CHECK-LABEL: @by_one_is_no_identity
// CHECK-COUNT-3: subfloor.floordiv
func.func @by_one_is_no_identity(%real: tensor<4xf32>, %single: tensor<1xi32>, %open: tensor<?xi32>) -> (tensor<4xf32>, tensor<4xi32>, tensor<?xi32>) {
  %one = arith.constant dense<1.0> : tensor<f32>
  %ones = arith.constant dense<1> : tensor<4xi32>
  %0 = subfloor.floordiv %real, %one : tensor<4xf32>, tensor<f32> -> tensor<4xf32>
  %1 = subfloor.floordiv %single, %ones : tensor<1xi32>, tensor<4xi32> -> tensor<4xi32>
  %2 = subfloor.floordiv %open, %ones : tensor<?xi32>, tensor<4xi32> -> tensor<?xi32>
  return %0, %1, %2 : tensor<4xf32>, tensor<4xi32>, tensor<?xi32>
}

{-# dialect_resources: { builtin: {
  sevens: "0x0400000007000000F9FFFFFF",
  unaligned_two: "0x0100000002000000"
} } #-}
