// RUN: subfloor-opt %s --subfloor-expand-broadcasts | FileCheck %s --implicit-check-not=subfloor_exec

#id = affine_map<(i) -> (i)>

// CHECK-LABEL: @stretch
// CHECK: %[[EXTENT:.+]] = tensor.dim %arg1
// CHECK: %[[SAME:.+]] = arith.cmpi eq, %[[EXTENT]], %c5
// CHECK: scf.if %[[SAME]]
// CHECK-NEXT: %[[B:.+]] = tensor.cast %arg1 : tensor<?xi32> to tensor<5xi32>
// CHECK-NEXT: linalg.generic {{.+}} ins(%arg0, %[[B]] :
// CHECK: else
// CHECK: %[[FULL:.+]] = arith.cmpi ne, %{{.+}}, %c1
// CHECK: linalg.generic {{.+}} ins(%arg0 :
// CHECK: %[[I:.+]] = linalg.index 0
// CHECK: %[[AT:.+]] = arith.select %[[FULL]], %[[I]], %c0
// CHECK: tensor.extract %arg1[%[[AT]]]
func.func @stretch(%a: tensor<5xi32>, %b: tensor<?xi32>) -> tensor<5xi32> {
  %c5 = arith.constant 5 : index
  %wide = subfloor_exec.broadcast %b to [%c5] : tensor<?xi32> -> tensor<5xi32>
  %init = tensor.empty() : tensor<5xi32>
  %0 = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}
      ins(%a, %wide : tensor<5xi32>, tensor<5xi32>) outs(%init : tensor<5xi32>) {
  ^bb0(%x: i32, %y: i32, %out: i32):
    %sum = arith.addi %x, %y : i32
    linalg.yield %sum : i32
  } -> tensor<5xi32>
  return %0 : tensor<5xi32>
}
