// RUN: subfloor-opt %s --subfloor-lower-complex-arithmetic --subfloor-lower-dynamic-elementwise \
// RUN:   | mlir-opt --canonicalize | FileCheck %s

// Once lowered, these survive upstream's folders. canonicalize-arithmetic.mlir
// shows what becomes of them otherwise.

// CHECK-LABEL: @add_back
// CHECK-COUNT-2: arith.subf
// CHECK-COUNT-2: arith.addf
func.func @add_back(%a: complex<f32>, %b: complex<f32>) -> complex<f32> {
  %difference = complex.sub %a, %b : complex<f32>
  %sum = complex.add %difference, %b : complex<f32>
  return %sum : complex<f32>
}

// CHECK-LABEL: @dynamic
// CHECK: linalg.generic {{.*}} outs(%arg0 : tensor<?xi32>)
func.func @dynamic(%x: tensor<?xi32>) -> tensor<?xi32> {
  %zeros = arith.xori %x, %x : tensor<?xi32>
  return %zeros : tensor<?xi32>
}

// CHECK-LABEL: @static
// CHECK-NEXT: arith.constant dense<0> : tensor<4xi32>
func.func @static(%x: tensor<4xi32>) -> tensor<4xi32> {
  %zeros = arith.xori %x, %x : tensor<4xi32>
  return %zeros : tensor<4xi32>
}
