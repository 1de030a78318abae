// RUN: subfloor-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @certain_check
// CHECK-NEXT: return %arg0
func.func @certain_check(%a: i32) -> i32 {
  %two = arith.constant 2 : i32
  %0 = subfloor_exec.require %a, %two, division_by_zero, "zero" : i32, i32
  return %0 : i32
}

// CHECK-LABEL: @prepared_twice
// CHECK-NEXT: %[[D:.+]] = subfloor_exec.prepare_divisor %arg0
// CHECK-NEXT: return %[[D]]
func.func @prepared_twice(%a: i32) -> i32 {
  %0 = subfloor_exec.prepare_divisor %a : i32
  %1 = subfloor_exec.prepare_divisor %0 : i32
  return %1 : i32
}

// CHECK-LABEL: @broadcast_twice
// CHECK-NEXT: %[[WIDE:.+]] = subfloor_exec.broadcast %arg0 to [%arg2]
// CHECK-NEXT: return %[[WIDE]], %arg2
func.func @broadcast_twice(%a: tensor<?xi8>, %m: index, %n: index) -> (tensor<?xi8>, index) {
  %c0 = arith.constant 0 : index
  %0 = subfloor_exec.broadcast %a to [%m] : tensor<?xi8> -> tensor<?xi8>
  %1 = subfloor_exec.broadcast %0 to [%n] : tensor<?xi8> -> tensor<?xi8>
  %size = tensor.dim %1, %c0 : tensor<?xi8>
  return %1, %size : tensor<?xi8>, index
}
