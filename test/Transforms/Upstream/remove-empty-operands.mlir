// RUN: subfloor-opt %s --split-input-file --subfloor-remove-empty-operands \
// RUN:   | tee %t | FileCheck %s
// RUN: mlir-opt %t --split-input-file --one-shot-bufferize
// RUN: not mlir-opt %s --split-input-file --one-shot-bufferize 2>&1 | FileCheck %s --check-prefix=STOCK

// When a STOCK line stops matching, upstream is mended and that pattern can go.

// CHECK-LABEL: @concat
// CHECK-NEXT: tensor.concat dim(0) %arg0, %arg0 :
// STOCK: error: offset 0 is out-of-bounds: 4 >= 4
func.func @concat(%x: tensor<2xi32>, %none: tensor<0xi32>) -> tensor<4xi32> {
  %r = tensor.concat dim(0) %x, %x, %none : (tensor<2xi32>, tensor<2xi32>, tensor<0xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

// CHECK-LABEL: @concat_of_empty_rows
// CHECK-NEXT: tensor.empty() : tensor<4x0xi32>
// STOCK: error: offset 1 is out-of-bounds: 0 >= 0
func.func @concat_of_empty_rows(%x: tensor<2x0xi32>) -> tensor<4x0xi32> {
  %r = tensor.concat dim(0) %x, %x : (tensor<2x0xi32>, tensor<2x0xi32>) -> tensor<4x0xi32>
  return %r : tensor<4x0xi32>
}

// -----

// CHECK-LABEL: @pad
// CHECK-NEXT: tensor.generate
// CHECK: tensor.yield %arg1
// STOCK: error: offset 0 is out-of-bounds: 3 >= 3
func.func @pad(%none: tensor<0xi32>, %value: i32) -> tensor<3xi32> {
  %r = tensor.pad %none low[3] high[0] {
  ^bb0(%i: index):
    tensor.yield %value : i32
  } : tensor<0xi32> to tensor<3xi32>
  return %r : tensor<3xi32>
}

// -----

// CHECK-LABEL: @collapse
// CHECK: tensor.empty(%{{.*}}) : tensor<?xi32>
// STOCK: error: 'memref.collapse_shape' op collapsed dim (0) must be dynamic
func.func @collapse(%n: index) -> tensor<?xi32> {
  %none = tensor.empty(%n) : tensor<0x?xi32>
  %r = tensor.collapse_shape %none [[0, 1]] : tensor<0x?xi32> into tensor<?xi32>
  return %r : tensor<?xi32>
}
