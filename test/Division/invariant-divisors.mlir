// The work on a divisor stands outside the loops, which only multiply (X2).
// RUN: subfloor-opt %s --subfloor-expand-division | mlir-opt | FileCheck %s
// RUN: subfloor-opt %s --subfloor-expand-division='cpu=x86-64-v3 chip=sm_90' | mlir-opt | FileCheck %s

// That work divides by at least 1, so it is safe before a loop that never runs.
// CHECK-LABEL: @nest
// CHECK: %[[D:.+]] = arith.maxui %arg1, %c1
// CHECK: %[[WIDE:.+]] = arith.extui %[[D]]
// CHECK: arith.divui %{{.+}}, %[[WIDE]]
// CHECK: scf.for
// CHECK-NOT: arith.{{div|rem}}
// CHECK: arith.muli
// CHECK-NOT: arith.{{div|rem}}
// CHECK: return
func.func @nest(%m: memref<?x?xi32>, %d: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c8 {
      %a = vector.load %m[%i, %j] : memref<?x?xi32>, vector<8xi32>
      %b = vector.broadcast %d : i32 to vector<8xi32>
      %r = arith.remui %a, %b : vector<8xi32>
      vector.store %r, %m[%i, %j] : memref<?x?xi32>, vector<8xi32>
    }
  }
  return
}

// CHECK-LABEL: @each_row
// CHECK: affine.for
// CHECK: affine.load
// CHECK: arith.divui
// CHECK: affine.for
// CHECK-NOT: arith.{{.*}}div
// CHECK: return
func.func @each_row(%m: memref<8x100xi16>, %divisors: memref<8xi16>) {
  affine.for %i = 0 to 8 {
    %d = affine.load %divisors[%i] : memref<8xi16>
    affine.for %j = 0 to 100 {
      %a = affine.load %m[%i, %j] : memref<8x100xi16>
      %q = arith.floordivsi %a, %d : i16
      affine.store %q, %m[%i, %j] : memref<8x100xi16>
    }
  }
  return
}

// CHECK-LABEL: @launch
// CHECK: arith.divui
// CHECK: gpu.launch
// CHECK-NOT: arith.{{div|rem}}
// CHECK: arith.mului_extended
// CHECK-NOT: arith.{{div|rem|mului_extended}}
// CHECK: gpu.terminator
func.func @launch(%m: memref<?x?xindex>, %n: index, %columns: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %i = arith.divui %bx, %columns : index
    %j = arith.remui %bx, %columns : index
    memref.store %bx, %m[%i, %j] : memref<?x?xindex>
    gpu.terminator
  }
  return
}

// What guards the divisor against zero, as JAX does, moves out with it.
// CHECK-LABEL: @one_element
// CHECK: tensor.extract %arg1[]
// CHECK: arith.select
// CHECK: arith.divui
// CHECK: linalg.generic
// CHECK-NOT: arith.div
// CHECK: linalg.yield
#id = affine_map<(i) -> (i)>
#none = affine_map<(i) -> ()>
func.func @one_element(%a: tensor<?xi8>, %b: tensor<i8>) -> tensor<?xi8> {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %0 = linalg.generic {indexing_maps = [#none, #id], iterator_types = ["parallel"]}
      ins(%b : tensor<i8>) outs(%a : tensor<?xi8>) {
  ^bb0(%y: i8, %x: i8):
    %isZero = arith.cmpi eq, %y, %zero : i8
    %d = arith.select %isZero, %one, %y : i8
    %q = arith.divsi %x, %d : i8
    linalg.yield %q : i8
  } -> tensor<?xi8>
  return %0 : tensor<?xi8>
}

// The multiplier of a constant is a constant.
// CHECK-LABEL: @splat
// CHECK-NOT: arith.div
// CHECK: arith.muli
// CHECK-NOT: arith.div
// CHECK: return
func.func @splat(%a: tensor<64xi64>) -> tensor<64xi64> {
  %b = arith.constant dense<86400> : tensor<64xi64>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%b : tensor<64xi64>) outs(%a : tensor<64xi64>) {
  ^bb0(%y: i64, %x: i64):
    %q = arith.divsi %x, %y : i64
    linalg.yield %q : i64
  } -> tensor<64xi64>
  return %0 : tensor<64xi64>
}
