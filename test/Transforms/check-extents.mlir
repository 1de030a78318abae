// RUN: subfloor-opt %s --subfloor-lower-dynamic-elementwise --subfloor-check-extents --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=subfloor.check

!t = tensor<?xi32>

// The second op has nothing left to check.
// CHECK-LABEL: @once_for_each_pair
// CHECK: %[[A:.*]] = tensor.dim %arg0
// CHECK: %[[B:.*]] = tensor.dim %arg1
// CHECK: %[[EQUAL:.*]] = arith.cmpi eq, %[[A]], %[[B]]
// CHECK: subfloor.check %[[EQUAL]], shape_mismatch, "the operands' extents differ in dimension 0
func.func @once_for_each_pair(%a: !t, %b: !t) -> !t {
  %sum = arith.addi %a, %b : !t
  %product = arith.muli %b, %sum : !t
  return %product : !t
}

// CHECK-LABEL: @check_in_a_branch_does_not_count
// CHECK: scf.if
// CHECK: subfloor.check
// CHECK: } else {
// CHECK: subfloor.check
func.func @check_in_a_branch_does_not_count(%a: !t, %b: !t, %flag: i1) -> !t {
  %r = scf.if %flag -> !t {
    %sum = arith.addi %a, %b : !t
    scf.yield %sum : !t
  } else {
    %product = arith.muli %a, %b : !t
    scf.yield %product : !t
  }
  return %r : !t
}

// CHECK-LABEL: @one_origin
func.func @one_origin(%a: !t, %ten: tensor<i32>) -> !t {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %a, %c0 : !t
  %ones = subfloor.fill_constant value(1) sizes(%n : index) : !t
  %room = tensor.empty(%n) : !t
  %q = subfloor.floordiv %a, %ten : !t, tensor<i32> -> !t
  %r = linalg.add ins(%q, %ones : !t, !t) outs(%room : !t) -> !t
  return %r : !t
}

// The quotient may be longer than its divisor.
// CHECK-LABEL: @after_a_broadcast
// CHECK: subfloor.check
func.func @after_a_broadcast(%a: !t, %b: !t) -> !t {
  %q = subfloor.floordiv %a, %b : !t, !t -> !t
  %r = arith.muli %q, %b : !t
  return %r : !t
}

// CHECK-LABEL: @reduced_dimension
// CHECK: %[[THREE:.*]] = arith.constant 3 : index
// CHECK: arith.cmpi eq, %{{.*}}, %[[THREE]]
// CHECK: subfloor.check
func.func @reduced_dimension(%m: tensor<2x?xi32>, %v: tensor<3xi32>, %sum: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.matvec ins(%m, %v : tensor<2x?xi32>, tensor<3xi32>) outs(%sum : tensor<2xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: @sure_to_fail
// CHECK: subfloor.check %false
// CHECK-NOT: linalg.generic
func.func @sure_to_fail(%four: tensor<4xi32>, %five: tensor<5xi32>) -> !t {
  %a = tensor.cast %four : tensor<4xi32> to !t
  %b = tensor.cast %five : tensor<5xi32> to !t
  // expected-warning @below {{this op will fail when it runs: shape mismatch}}
  %r = arith.addi %a, %b : !t
  return %r : !t
}
