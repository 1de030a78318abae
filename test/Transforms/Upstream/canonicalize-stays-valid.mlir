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

// -----

// CHECK-LABEL: @branch_on_the_condition
// CHECK: scf.while
// STOCK: error: operand #0 does not dominate this use
func.func @branch_on_the_condition(%start: i32, %limit: i32) -> i32 {
  %r:2 = scf.while (%x = %start) : (i32) -> (i32, i32) {
    %small = arith.cmpi slt, %x, %limit : i32
    %twice = arith.addi %x, %x : i32
    %next = scf.if %small -> i32 {
      scf.yield %twice : i32
    } else {
      scf.yield %limit : i32
    }
    scf.condition(%small) %next, %x : i32, i32
  } do {
  ^bb0(%y: i32, %last: i32):
    %square = arith.muli %y, %y : i32
    scf.yield %square : i32
  }
  return %r#1 : i32
}

// -----

// CHECK-LABEL: @empty_slice_at_the_end
// CHECK: tensor.extract_slice %arg0[1] [%c0] [-1]
// STOCK: error: slice along dimension 0 runs out-of-bounds
func.func @empty_slice_at_the_end(%x: tensor<2xi32>) -> tensor<0xi32> {
  %n = arith.constant 0 : index
  %slice = tensor.extract_slice %x[1] [%n] [-1] : tensor<2xi32> to tensor<?xi32>
  %r = tensor.cast %slice : tensor<?xi32> to tensor<0xi32>
  return %r : tensor<0xi32>
}

// -----

// CHECK-LABEL: @collapse_of_nothing
// CHECK: memref.collapse_shape {{.*}} : memref<?x?xi32> into memref<?xi32>
// STOCK: error: 'memref.collapse_shape' op collapsed dim (0) must be dynamic
func.func @collapse_of_nothing(%x: memref<0x?xi32>) -> memref<?xi32> {
  %erased = memref.cast %x : memref<0x?xi32> to memref<?x?xi32>
  %r = memref.collapse_shape %erased [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  return %r : memref<?xi32>
}

// -----

// CHECK-LABEL: @negative_size
// CHECK: sizes: [%c-1]
// STOCK: error: expected sizes to be non-negative
func.func @negative_size(%x: memref<i32>) -> memref<?xi32> {
  %size = arith.constant -1 : index
  %r = memref.reinterpret_cast %x to offset: [0], sizes: [%size], strides: [1] : memref<i32> to memref<?xi32>
  return %r : memref<?xi32>
}

// -----

// Upstream is right here, as it may infer the one extent from the other.
// CHECK-LABEL: @needs_equal_types
// CHECK: linalg.reduce {{.*}} outs(%{{.*}} : tensor<?xi32>)
func.func @needs_equal_types(%x: tensor<?x?xi32>, %zeros: tensor<3xi32>) -> tensor<3xi32> {
  %erased = tensor.cast %zeros : tensor<3xi32> to tensor<?xi32>
  %sums = linalg.reduce {arith.addi} ins(%x : tensor<?x?xi32>) outs(%erased : tensor<?xi32>) dimensions = [0]
  %r = tensor.cast %sums : tensor<?xi32> to tensor<3xi32>
  return %r : tensor<3xi32>
}
