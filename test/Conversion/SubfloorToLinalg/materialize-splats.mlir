// RUN: subfloor-opt %s --subfloor-materialize-splats | FileCheck %s

// CHECK-LABEL: @used_twice
// CHECK: %[[FIRST:.+]] = linalg.fill
// CHECK: %[[SECOND:.+]] = linalg.fill
// CHECK: return %[[SECOND]], %[[FIRST]]
func.func @used_twice() -> (tensor<1000xi8>, tensor<1000xi8>) {
  %0 = arith.constant dense<7> : tensor<1000xi8>
  return %0, %0 : tensor<1000xi8>, tensor<1000xi8>
}

// CHECK-LABEL: @complex
// CHECK: %[[VALUE:.+]] = complex.constant [1.000000e+00 : f32, 2.000000e+00 : f32]
// CHECK: linalg.fill ins(%[[VALUE]]
func.func @complex() -> tensor<4xcomplex<f32>> {
  %0 = arith.constant dense<(1.0, 2.0)> : tensor<4xcomplex<f32>>
  return %0 : tensor<4xcomplex<f32>>
}

// CHECK-LABEL: @no_fill
// CHECK-NEXT: arith.constant dense<[1, 2]>
// CHECK-NEXT: arith.constant dense<1> : vector<2xi8>
// CHECK-NEXT: tensor.empty() : tensor<0xi8>
// CHECK-NEXT: return
func.func @no_fill() -> (tensor<2xi8>, vector<2xi8>, tensor<0xi8>) {
  %0 = arith.constant dense<[1, 2]> : tensor<2xi8>
  %1 = arith.constant dense<1> : vector<2xi8>
  %2 = arith.constant dense<> : tensor<0xi8>
  return %0, %1, %2 : tensor<2xi8>, vector<2xi8>, tensor<0xi8>
}
