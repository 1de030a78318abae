// RUN: subfloor-opt %s --subfloor-disambiguate-slices | FileCheck %s
// RUN: mlir-opt %s --one-shot-bufferize=bufferize-function-boundaries --expand-strided-metadata \
// RUN:   --verify-each=false --mlir-print-assume-verified \
// RUN:   | FileCheck %s --check-prefix=STOCK

// Upstream takes the last two sizes and strides, where it needs the first two.
// When the STOCK line stops matching, the pass can go.

// CHECK-LABEL: @extract
// CHECK-NEXT: %[[ROW:.*]] = tensor.extract_slice {{.*}} to tensor<4xi32>
// CHECK-NEXT: tensor.expand_shape %[[ROW]] {{\[}}[0, 1]] output_shape [1, 4]
// STOCK-LABEL: @extract
// STOCK: memref.reinterpret_cast {{.*}} sizes: [4, 1]
func.func @extract(%x: tensor<3x4x5xi32>) -> tensor<1x4xi32> {
  %r = tensor.extract_slice %x[0, 0, 0] [1, 4, 1] [1, 1, 1] : tensor<3x4x5xi32> to tensor<1x4xi32>
  return %r : tensor<1x4xi32>
}

// CHECK-LABEL: @insert
// CHECK-NEXT: %[[ROW:.*]] = tensor.collapse_shape %arg0 {{\[}}[0, 1]] : tensor<?x1xi32> into tensor<?xi32>
// CHECK-NEXT: tensor.insert_slice %[[ROW]]
func.func @insert(%part: tensor<?x1xi32>, %x: tensor<3x4x5xi32>, %n: index) -> tensor<3x4x5xi32> {
  %r = tensor.insert_slice %part into %x[0, 0, 0] [1, %n, 1] [1, 1, 1] : tensor<?x1xi32> into tensor<3x4x5xi32>
  return %r : tensor<3x4x5xi32>
}

// CHECK-LABEL: @drops_all_or_none
// CHECK-NOT: _shape
func.func @drops_all_or_none(%x: tensor<3x4xi32>) -> (tensor<4xi32>, tensor<1x4xi32>) {
  %all = tensor.extract_slice %x[0, 0] [1, 4] [1, 1] : tensor<3x4xi32> to tensor<4xi32>
  %none = tensor.extract_slice %x[0, 0] [1, 4] [1, 1] : tensor<3x4xi32> to tensor<1x4xi32>
  return %all, %none : tensor<4xi32>, tensor<1x4xi32>
}
