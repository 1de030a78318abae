// RUN: subfloor-opt %s --subfloor-hoist-checks | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>
#none = affine_map<(i, j) -> ()>

// The row is tested once, without its broadcast. An empty result passes (D4).
// CHECK-LABEL: @row
// CHECK: %[[ANY:.+]] = linalg.generic {{.+}} ["reduction"]} ins(%arg1 : tensor<?xi32>)
// CHECK: arith.cmpi eq, %in, %c0
// CHECK: tensor.extract %[[ANY]][]
// CHECK: %[[ROWS:.+]] = tensor.dim %arg0, %c0
// CHECK: arith.cmpi eq, %[[ROWS]], %c0
// CHECK: subfloor.check
// CHECK-NEXT: linalg.generic
// CHECK-NEXT: ^bb0
// CHECK-NEXT: linalg.yield %in
func.func @row(%a: tensor<?x?xi32>, %b: tensor<?xi32>, %n: index) -> tensor<?x?xi32> {
  %wide = subfloor_exec.broadcast %b to [%n] : tensor<?xi32> -> tensor<?xi32>
  %0 = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%wide : tensor<?xi32>) outs(%a : tensor<?x?xi32>) {
  ^bb0(%y: i32, %x: i32):
    %d = subfloor_exec.require %y, %y, division_by_zero, "it is 0" : i32, i32
    linalg.yield %d : i32
  } -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// What computes the condition moves with it, and a scalar needs no reduction.
// CHECK-LABEL: @computed
// CHECK-NEXT: arith.cmpf ord, %arg1, %arg1
// CHECK-NOT: linalg.generic
// CHECK: subfloor.check
// CHECK-NEXT: linalg.generic
// CHECK-NEXT: ^bb0
// CHECK-NEXT: linalg.yield %in
func.func @computed(%a: tensor<2x3xf32>, %b: f32) -> tensor<2x3xf32> {
  %0 = linalg.generic {indexing_maps = [#none, #all], iterator_types = ["parallel", "parallel"]}
      ins(%b : f32) outs(%a : tensor<2x3xf32>) {
  ^bb0(%y: f32, %x: f32):
    %fits = arith.cmpf ord, %y, %y : f32
    %d = subfloor_exec.require %y, %fits, value_does_not_fit, "it is a NaN" : f32, i1
    linalg.yield %d : f32
  } -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @two_inputs
// CHECK-NOT: subfloor.check
// CHECK: subfloor_exec.require
func.func @two_inputs(%a: tensor<2x3xi32>, %b: tensor<3xi32>) -> tensor<2x3xi32> {
  %0 = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<2x3xi32>, tensor<3xi32>) outs(%a : tensor<2x3xi32>) {
  ^bb0(%x: i32, %y: i32, %out: i32):
    %sum = arith.addi %x, %y : i32
    %d = subfloor_exec.require %sum, %sum, division_by_zero, "it is 0" : i32, i32
    linalg.yield %d : i32
  } -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}
