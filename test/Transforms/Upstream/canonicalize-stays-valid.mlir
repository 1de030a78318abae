// RUN: subfloor-opt %s --split-input-file --canonicalize | FileCheck %s
// RUN: not mlir-opt %s --split-input-file --canonicalize 2>&1 | FileCheck %s --check-prefix=STOCK

// Upstream turns each of these into invalid IR. When a STOCK line stops
// matching, it is mended, and its entry in FaultyRewrites.cpp can go.

// CHECK-LABEL: @extract_keeps_a_leading_one
// CHECK: tensor<3x4x5xi32> to tensor<1x?xi32>
// STOCK: error: 'tensor.cast' op operand type 'tensor<2x1xi32>' and result type 'tensor<1x?xi32>'
func.func @extract_keeps_a_leading_one(%x: tensor<3x4x5xi32>) -> tensor<1x?xi32> {
  %two = arith.constant 2 : index
  %r = tensor.extract_slice %x[0, 0, 0] [1, %two, 1] [1, 1, 1] : tensor<3x4x5xi32> to tensor<1x?xi32>
  return %r : tensor<1x?xi32>
}

// -----

// CHECK-LABEL: @insert_keeps_a_leading_one
// CHECK: tensor<1x?xi32> into tensor<3x4x5xi32>
// STOCK: error: 'tensor.cast' op operand type 'tensor<1x?xi32>' and result type 'tensor<2x1xi32>'
func.func @insert_keeps_a_leading_one(%part: tensor<1x?xi32>, %x: tensor<3x4x5xi32>) -> tensor<3x4x5xi32> {
  %two = arith.constant 2 : index
  %r = tensor.insert_slice %part into %x[0, 0, 0] [1, %two, 1] [1, 1, 1] : tensor<1x?xi32> into tensor<3x4x5xi32>
  return %r : tensor<3x4x5xi32>
}

// -----

// CHECK-LABEL: @slice_of_unpack
// CHECK: linalg.unpack {{.*}} -> tensor<3x8xi32>
// STOCK: error: expected 'tensor<2x2x4xi32>' for the packed domain
func.func @slice_of_unpack(%tiles: tensor<3x2x4xi32>, %room: tensor<3x8xi32>) -> tensor<2x8xi32> {
  %rows = linalg.unpack %tiles inner_dims_pos = [1] inner_tiles = [4] into %room : tensor<3x2x4xi32> -> tensor<3x8xi32>
  %r = tensor.extract_slice %rows[0, 0] [2, 8] [1, 1] : tensor<3x8xi32> to tensor<2x8xi32>
  return %r : tensor<2x8xi32>
}

// -----

// CHECK-LABEL: @widening_copy_of_fill
// CHECK: linalg.copy
// STOCK: error: 'linalg.fill' op expected fill value type ('i32')
func.func @widening_copy_of_fill(%value: i32, %narrow: tensor<4xi32>, %wide: tensor<4xi64>) -> tensor<4xi64> {
  %filled = linalg.fill ins(%value : i32) outs(%narrow : tensor<4xi32>) -> tensor<4xi32>
  %r = linalg.copy ins(%filled : tensor<4xi32>) outs(%wide : tensor<4xi64>) -> tensor<4xi64>
  return %r : tensor<4xi64>
}

// -----

// CHECK-LABEL: @sure_to_mismatch
// CHECK: linalg.add ins(%{{.*}} : tensor<?xi32>, tensor<?xi32>)
// STOCK: error: 'linalg.add' op inferred input/output operand #1 has shape's dimension #0 to be 4, but found 5
func.func @sure_to_mismatch(%four: tensor<4xi32>, %five: tensor<5xi32>) -> tensor<?xi32> {
  %a = tensor.cast %four : tensor<4xi32> to tensor<?xi32>
  %b = tensor.cast %five : tensor<5xi32> to tensor<?xi32>
  %r = linalg.add ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}
