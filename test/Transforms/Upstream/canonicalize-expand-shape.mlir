// RUN: subfloor-opt %s --canonicalize | FileCheck %s
// RUN: not --crash mlir-opt %s --canonicalize

// Upstream crashes on this. When it no longer does, `statesUnknownExtent` in
// FaultyRewrites.cpp can go.

// CHECK: tensor.expand_shape {{.*}} output_shape [2, 1, %c1]
func.func @expands_to_constants(%x: tensor<2x1xi32>) -> tensor<?x?x?xi32> {
  %one = arith.constant 1 : index
  %erased = tensor.cast %x : tensor<2x1xi32> to tensor<?x?xi32>
  %r = tensor.expand_shape %erased [[0], [1, 2]] output_shape [2, 1, %one] : tensor<?x?xi32> into tensor<?x?x?xi32>
  return %r : tensor<?x?x?xi32>
}
