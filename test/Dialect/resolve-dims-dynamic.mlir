// Upstream resolves `tensor.dim` only for a constant dimension.
// RUN: subfloor-opt %s --canonicalize | FileCheck %s --implicit-check-not=subfloor.

// CHECK-LABEL: @any_dimension
// CHECK-SAME: (%[[N:.*]]: index, %[[DIM:.*]]: index)
// CHECK-DAG: %[[ONE:.*]] = arith.constant 1 : index
// CHECK-DAG: %[[FOUR:.*]] = arith.constant 4 : index
// CHECK: %[[IS_LAST:.*]] = arith.cmpi eq, %[[DIM]], %[[ONE]]
// CHECK: %[[EXTENT:.*]] = arith.select %[[IS_LAST]], %[[N]], %[[FOUR]]
// CHECK: return %[[EXTENT]]
func.func @any_dimension(%n: index, %dim: index) -> index {
  %t = subfloor.empty sizes(%n : index) : tensor<4x?xf32>
  %d = tensor.dim %t, %dim : tensor<4x?xf32>
  return %d : index
}
