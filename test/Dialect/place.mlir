// Folding neither drops a place that can be observed nor invents one (P1, P2).
// RUN: subfloor-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @returned_and_consumed
// CHECK-DAG: %[[PLACED:.*]] = subfloor.fill_constant value(7) place(pinned)
// CHECK-DAG: %[[FOLDED:.*]] = arith.constant dense<3>
// CHECK: return %[[PLACED]], %[[FOLDED]]
func.func @returned_and_consumed() -> (tensor<4xi32>, tensor<4xi32>) {
  %a = subfloor.fill_constant value(7) place(pinned) : tensor<4xi32>
  %b = subfloor.fill_constant value(2) place(gpu) : tensor<4xi32>
  %q = subfloor.floordiv %a, %b : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
  return %a, %q : tensor<4xi32>, tensor<4xi32>
}

// CHECK-LABEL: @refined
// CHECK-NEXT: subfloor.empty place(gpu) : tensor<4xi32>
func.func @refined() -> tensor<?xi32> {
  %four = arith.constant 4 : index
  %a = subfloor.empty sizes(%four : index) place(gpu) : tensor<?xi32>
  return %a : tensor<?xi32>
}

func.func private @callee(tensor<4xi32>) -> tensor<4xi32>

// CHECK-LABEL: @handed_on
// CHECK-COUNT-2: place(cpu)
func.func @handed_on(%flag: i1) -> tensor<4xi32> {
  %a = subfloor.fill_constant value(1) place(cpu) : tensor<4xi32>
  %b = subfloor.fill_constant value(2) place(cpu) : tensor<4xi32>
  %called = call @callee(%a) : (tensor<4xi32>) -> tensor<4xi32>
  %chosen = arith.select %flag, %called, %b : tensor<4xi32>
  return %chosen : tensor<4xi32>
}

// CHECK-LABEL: @by_one
// CHECK-NEXT: %[[FILL:.*]] = subfloor.fill_constant value(7) sizes(%{{.*}} : index) : tensor<?xi32>
// CHECK-NEXT: return %[[FILL]]
func.func @by_one(%n: index) -> tensor<?xi32> {
  %one = arith.constant dense<1> : tensor<i32>
  %a = subfloor.fill_constant value(7) sizes(%n : index) place(cpu) : tensor<?xi32>
  %q = subfloor.floordiv %a, %one : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
  return %q : tensor<?xi32>
}

// The quotient must not take on the place of what was selected.
// CHECK-LABEL: @selected_by_one
// CHECK: %[[QUOTIENT:.*]] = subfloor.floordiv
// CHECK: return %[[QUOTIENT]]
func.func @selected_by_one(%flag: i1, %other: tensor<4xi32>) -> tensor<4xi32> {
  %one = arith.constant dense<1> : tensor<i32>
  %a = subfloor.fill_constant value(7) place(cpu) : tensor<4xi32>
  %chosen = arith.select %flag, %a, %other : tensor<4xi32>
  %q = subfloor.floordiv %chosen, %one : tensor<4xi32>, tensor<i32> -> tensor<4xi32>
  return %q : tensor<4xi32>
}
