// RUN: subfloor-opt %s --subfloor-lower-broadcasts | FileCheck %s

!view = memref<?xi32, strided<[?], offset: ?>>

// CHECK-LABEL: @stretch
// CHECK: %[[BASE:.+]], %[[OFFSET:.+]], %[[SIZE:.+]], %[[STRIDE:.+]] = memref.extract_strided_metadata %arg0
// CHECK: %[[KEEPS:.+]] = arith.cmpi ne, %[[SIZE]], %c1
// CHECK: %[[NEW:.+]] = arith.select %[[KEEPS]], %[[STRIDE]], %c0
// CHECK: memref.reinterpret_cast %[[BASE]] to offset: [%[[OFFSET]]], sizes: [%arg1], strides: [%[[NEW]]]
func.func @stretch(%a: !view, %n: index) -> !view {
  %0 = subfloor_exec.broadcast %a to [%n] : !view -> !view
  return %0 : !view
}
