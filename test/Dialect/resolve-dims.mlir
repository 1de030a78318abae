// `tensor.dim` needs no elements, but keeps the checks on the shape (F3).
// RUN: subfloor-opt %s --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not='= subfloor.' --check-prefixes=CHECK,OURS
// RUN: subfloor-opt %s --resolve-ranked-shaped-type-result-dims --cse \
// RUN:   | FileCheck %s --implicit-check-not='= subfloor.'

// CHECK-LABEL: @size
// CHECK-SAME: (%[[N:.*]]: index)
// CHECK: subfloor.check %{{.*}}, bad_extent, "dimension 1 is negative"
// CHECK: subfloor.check %{{.*}}, bad_extent, "the tensor would have more than 2^63 - 1 bytes"
// CHECK: return %[[N]]
func.func @size(%n: index) -> index {
  %c1 = arith.constant 1 : index
  %t = subfloor.fill_constant value(1) sizes(%n : index) : tensor<4x?xf32>
  %d = tensor.dim %t, %c1 : tensor<4x?xf32>
  return %d : index
}

// CHECK-LABEL: @shape
// CHECK: subfloor.check %{{.*}}, shape_mismatch, "the shape must have 2 entries"
// CHECK: subfloor.check %{{.*}}, shape_mismatch, "dimension 0 must be 4, as in the result type"
// CHECK: %[[N:.*]] = arith.index_cast
// CHECK: subfloor.check %{{.*}}, bad_extent, "dimension 1 is negative"
// CHECK: return %[[N]]
func.func @shape(%s: tensor<?xi32>) -> index {
  %c1 = arith.constant 1 : index
  %t = subfloor.empty shape(%s : tensor<?xi32>) : tensor<4x?xf32>
  %d = tensor.dim %t, %c1 : tensor<4x?xf32>
  return %d : index
}

// The answer is a constant, yet the other size may be negative.
// CHECK-LABEL: @constant_size
// CHECK: %[[FIVE:.*]] = arith.constant 5 : index
// CHECK: subfloor.check %{{.*}}, bad_extent, "dimension 1 is negative"
// CHECK: return %[[FIVE]]
func.func @constant_size(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %t = subfloor.empty uninit sizes(%c5, %n : index, index) : tensor<?x?xf32>
  %d = tensor.dim %t, %c0 : tensor<?x?xf32>
  return %d : index
}

// The extent is not the larger of the two: 0 against 1 gives 0.
// CHECK-LABEL: @broadcast
// CHECK-DAG: %[[ONE:.*]] = arith.constant 1 : index
// CHECK: %[[LEFT:.*]] = tensor.dim %arg0
// CHECK: %[[RIGHT:.*]] = tensor.dim %arg1
// CHECK: %[[STRETCHED:.*]] = arith.cmpi eq, %[[LEFT]], %[[ONE]]
// CHECK: %[[EXTENT:.*]] = arith.select %[[STRETCHED]], %[[RIGHT]], %[[LEFT]]
// CHECK: subfloor.check %{{.*}}, shape_mismatch, "the operands do not broadcast in dimension 0
// CHECK: return %[[EXTENT]]
func.func @broadcast(%a: tensor<?xi32>, %b: tensor<?xi32>) -> index {
  %c0 = arith.constant 0 : index
  %q = subfloor.floordiv %a, %b : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  %d = tensor.dim %q, %c0 : tensor<?xi32>
  return %d : index
}

// CHECK-LABEL: @broadcast_to_static
// OURS: %[[FOUR:.*]] = arith.constant 4 : index
// CHECK: subfloor.check %{{.*}}, shape_mismatch, "the operands do not broadcast in dimension 0
// OURS: return %[[FOUR]]
func.func @broadcast_to_static(%a: tensor<4xi32>, %b: tensor<?xi32>) -> index {
  %c0 = arith.constant 0 : index
  %q = subfloor.floordiv %a, %b : tensor<4xi32>, tensor<?xi32> -> tensor<?xi32>
  %d = tensor.dim %q, %c0 : tensor<?xi32>
  return %d : index
}

// CHECK-LABEL: @chain
// CHECK-SAME: (%[[N:.*]]: index,
// CHECK: subfloor.check %{{.*}}, bad_extent, "dimension 0 is negative"
// CHECK: return %[[N]]
func.func @chain(%n: index, %b: tensor<f32>) -> index {
  %c0 = arith.constant 0 : index
  %a = subfloor.fill_constant value(1) sizes(%n : index) : tensor<?xf32>
  %p = subfloor.floordiv %a, %b : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
  %q = subfloor.floordiv %b, %p : tensor<f32>, tensor<?xf32> -> tensor<?xf32>
  %d = tensor.dim %q, %c0 : tensor<?xf32>
  return %d : index
}

// D10
// CHECK-LABEL: @static_broadcast
// CHECK: %[[LEFT:.*]] = tensor.dim %arg0
// CHECK: %[[RIGHT:.*]] = tensor.dim %arg1
// CHECK: %[[EQUAL:.*]] = arith.cmpi eq, %[[LEFT]], %[[RIGHT]]
// CHECK: subfloor.check %[[EQUAL]], shape_mismatch, "the operands differ in dimension 0
// CHECK: return %[[LEFT]], %[[LEFT]]
func.func @static_broadcast(%a: tensor<?xi32>, %b: tensor<?xi32>) -> (index, index) {
  %c0 = arith.constant 0 : index
  %q, %r = subfloor.divmod %a, %b broadcast(static) : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  %0 = tensor.dim %q, %c0 : tensor<?xi32>
  %1 = tensor.dim %r, %c0 : tensor<?xi32>
  return %0, %1 : index, index
}

// CHECK-LABEL: @scalar_dividend
// CHECK-NOT: subfloor.check
// CHECK: %[[EXTENT:.*]] = tensor.dim %arg1
// CHECK-NEXT: return %[[EXTENT]]
func.func @scalar_dividend(%a: i32, %b: tensor<?xi32>) -> index {
  %c0 = arith.constant 0 : index
  %q, %r = subfloor.divmod %a, %b : i32, tensor<?xi32> -> tensor<?xi32>
  %d = tensor.dim %r, %c0 : tensor<?xi32>
  return %d : index
}
