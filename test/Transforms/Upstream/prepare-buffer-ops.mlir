// RUN: split-file %s %t
// RUN: cat %t/switch.mlir %t/expand.mlir %t/math.mlir %t/integers.mlir | subfloor-opt --subfloor-prepare-buffer-ops | FileCheck %s

// These show the faults of upstream. When one fails, its workaround can go.
// RUN: mlir-opt %t/switch.mlir --convert-scf-to-cf | FileCheck %s --check-prefix=STOCK-SWITCH
// RUN: mlir-opt %t/expand.mlir --expand-strided-metadata | FileCheck %s --check-prefix=STOCK-EXPAND
// RUN: mlir-opt %t/math.mlir --convert-math-to-llvm | FileCheck %s --check-prefix=STOCK-MATH
// RUN: mlir-opt %t/integers.mlir --math-expand-ops=ops=fpowi | FileCheck %s --check-prefix=STOCK-INTEGERS

//--- switch.mlir
// CHECK-LABEL: @wide_case
// CHECK: %[[CASE:.*]] = arith.constant 4294967301 : index
// CHECK: arith.cmpi eq, %arg0, %[[CASE]]
// CHECK: scf.index_switch
// CHECK-NEXT: case 0
// STOCK-SWITCH: arith.index_cast %arg0 : index to i32
func.func @wide_case(%n: index, %a: i32, %b: i32) -> i32 {
  %r = scf.index_switch %n -> i32
  case 4294967301 { scf.yield %a : i32 }
  default { scf.yield %b : i32 }
  return %r : i32
}

//--- expand.mlir
// CHECK-LABEL: @no_columns
// CHECK: memref.reinterpret_cast {{.*}} sizes: [%arg1, 0]
// STOCK-EXPAND-NOT: sizes: [%arg1, 0]
// STOCK-EXPAND: return
func.func @no_columns(%x: memref<?xi32>, %rows: index) -> memref<?x0xi32> {
  %r = memref.expand_shape %x [[0, 1]] output_shape [%rows, 0] : memref<?xi32> into memref<?x0xi32>
  return %r : memref<?x0xi32>
}

//--- math.mlir
// CHECK-LABEL: @classes
// CHECK-NOT: math.is
// CHECK: return
// STOCK-MATH: math.isinf
// STOCK-MATH: math.isnormal
func.func @classes(%x: f32) -> (i1, i1) {
  %infinite = math.isinf %x : f32
  %normal = math.isnormal %x : f32
  return %infinite, %normal : i1, i1
}

// CHECK-LABEL: @rounds_after_each_op
// CHECK: arith.addf {{.*}} : f32
// CHECK-NEXT: arith.truncf {{.*}} : f32 to bf16
// CHECK: arith.mulf {{.*}} : f32
// CHECK-NEXT: arith.truncf {{.*}} : f32 to bf16
func.func @rounds_after_each_op(%x: bf16) -> bf16 {
  %sum = arith.addf %x, %x : bf16
  %product = arith.mulf %sum, %x : bf16
  return %product : bf16
}

//--- integers.mlir
// CHECK-LABEL: @odd_power
// CHECK: math.powf
// CHECK: math.copysign
// STOCK-INTEGERS: %[[POWER:.*]] = math.powf %arg0
// STOCK-INTEGERS-NEXT: return %[[POWER]]
func.func @odd_power(%x: f32, %n: i32) -> f32 {
  %r = math.fpowi %x, %n : f32, i32
  return %r : f32
}
