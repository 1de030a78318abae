// RUN: subfloor-opt %s --subfloor-canonicalize | FileCheck %s --check-prefixes=BOTH,CHECK
// RUN: subfloor-opt %s --canonicalize | FileCheck %s --check-prefixes=BOTH,CHECK
// RUN: mlir-opt %s --canonicalize | FileCheck %s --check-prefixes=BOTH,STOCK

// The STOCK lines show the faults of upstream. When one stops matching, upstream
// is mended, and its entry in FaultyRewrites.cpp can go.

// The first element that is not padding belongs at 2.
// BOTH-LABEL: @strided_insert_of_padding
// CHECK: tensor.insert_slice %padded into %{{.*}}[0] [4] [2]
// STOCK: tensor.insert_slice %arg0 into %{{.*}}[1] [2] [2]
func.func @strided_insert_of_padding(%x: tensor<2xi32>, %room: tensor<9xi32>) -> tensor<9xi32> {
  %seven = arith.constant 7 : i32
  %sevens = linalg.fill ins(%seven : i32) outs(%room : tensor<9xi32>) -> tensor<9xi32>
  %padded = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %seven : i32
  } : tensor<2xi32> to tensor<4xi32>
  %r = tensor.insert_slice %padded into %sevens[0] [4] [2] : tensor<4xi32> into tensor<9xi32>
  return %r : tensor<9xi32>
}

// BOTH-LABEL: @slice_that_keeps_a_one
// CHECK: tensor.extract_slice %arg0[%c2, 0, 0] [1, 4, 1]
// STOCK: tensor.extract_slice %arg0[2, 0, 0] [1, 1, 4]
func.func @slice_that_keeps_a_one(%x: tensor<3x4x5xi32>) -> tensor<1x4xi32> {
  %two = arith.constant 2 : index
  %column = tensor.extract_slice %x[%two, 0, 0] [1, 4, 1] [1, 1, 1] : tensor<3x4x5xi32> to tensor<1x4xi32>
  return %column : tensor<1x4xi32>
}

// BOTH-LABEL: @slice_that_is_clear
// BOTH: tensor.extract_slice %arg0[2, 0] [1, 4] [1, 1] : tensor<3x4xi32> to tensor<4xi32>
func.func @slice_that_is_clear(%x: tensor<3x4xi32>) -> tensor<4xi32> {
  %two = arith.constant 2 : index
  %row = tensor.extract_slice %x[%two, 0] [1, 4] [1, 1] : tensor<3x4xi32> to tensor<4xi32>
  return %row : tensor<4xi32>
}

// The next two are not faults upstream, where the extents must agree. But they
// would leave nothing to check for R6.

// BOTH-LABEL: @static_and_dynamic
// CHECK-NOT: tensor.cast
// STOCK: tensor.cast %arg1 : tensor<?xi32> to tensor<4xi32>
func.func @static_and_dynamic(%a: tensor<4xi32>, %b: tensor<?xi32>) -> tensor<4xi32> {
  %r = linalg.add ins(%a, %b : tensor<4xi32>, tensor<?xi32>) outs(%a : tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// BOTH-LABEL: @only_moves_data
// CHECK-NEXT: linalg.transpose
// STOCK-NEXT: return %arg0
func.func @only_moves_data(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.transpose ins(%a : tensor<?xi32>) outs(%b : tensor<?xi32>) permutation = [0]
  return %r : tensor<?xi32>
}
