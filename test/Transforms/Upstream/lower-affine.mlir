// RUN: subfloor-opt %s --subfloor-lower-affine | FileCheck %s
// RUN: mlir-opt %s --lower-affine | FileCheck %s --check-prefix=STOCK

// CHECK: arith.divsi %arg0, %arg1
// CHECK: arith.divui
// STOCK-COUNT-2: arith.divsi
func.func @ceiling(%a: index, %b: index) -> index {
  %0 = arith.divsi %a, %b : index
  %1 = affine.apply affine_map<(i) -> (i ceildiv 7)>(%0)
  return %1 : index
}
