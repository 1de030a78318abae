// RUN: subfloor-opt %s --subfloor-limit-aliasing | FileCheck %s

// CHECK-LABEL: func @shared(
// CHECK:         %[[X:.*]] = linalg.fill
// CHECK:         %[[START:.*]] = tensor.extract_slice %[[X]]
// CHECK:         %[[COPY:.*]] = bufferization.alloc_tensor() copy(%[[START]])
// CHECK:         return %[[X]], %[[COPY]]
func.func @shared(%v: i32) -> (tensor<4xi32>, tensor<2xi32>) {
  %empty = tensor.empty() : tensor<4xi32>
  %x = linalg.fill ins(%v : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %start = tensor.extract_slice %x[0] [2] [1] : tensor<4xi32> to tensor<2xi32>
  return %x, %start : tensor<4xi32>, tensor<2xi32>
}

// CHECK-LABEL: func @separate(
// CHECK-NOT:     alloc_tensor
func.func @separate(%v: i32, %w: i32) -> (tensor<4xi32>, tensor<4xi32>) {
  %empty = tensor.empty() : tensor<4xi32>
  %x = linalg.fill ins(%v : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %y = linalg.fill ins(%w : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  return %x, %y : tensor<4xi32>, tensor<4xi32>
}
