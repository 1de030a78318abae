// RUN: subfloor-opt %s --subfloor-stage-linalg --subfloor-chunk-reductions --cse \
// RUN:   | FileCheck %s --implicit-check-not=linalg.generic --implicit-check-not=scf.for

// 81 rows of 100 are the most that fit a chunk.
// CHECK-LABEL: @rows
// CHECK: scf.for {{.+}} step %c81
// CHECK: tensor.empty(%{{.+}}) : tensor<?x100xf32>
// CHECK: linalg.generic
// CHECK: linalg.reduce
func.func @rows(%a: tensor<?x100xf32>, %b: f32, %init: tensor<100xf32>) -> tensor<100xf32> {
  %q = subfloor.floordiv %a, %b : tensor<?x100xf32>, f32 -> tensor<?x100xf32>
  %sum = linalg.reduce { arith.addf } ins(%q : tensor<?x100xf32>) outs(%init : tensor<100xf32>) dimensions = [0]
  return %sum : tensor<100xf32>
}

// CHECK-LABEL: @stored_anyway
// CHECK: linalg.generic
// CHECK: linalg.reduce
func.func @stored_anyway(%a: tensor<?xf32>, %b: f32, %init: tensor<f32>) -> (tensor<?xf32>, tensor<f32>) {
  %q = subfloor.floordiv %a, %b : tensor<?xf32>, f32 -> tensor<?xf32>
  %sum = linalg.reduce { arith.addf } ins(%q : tensor<?xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %q, %sum : tensor<?xf32>, tensor<f32>
}
