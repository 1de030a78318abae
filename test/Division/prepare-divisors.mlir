// RUN: subfloor-opt %s --subfloor-prepare-divisors | FileCheck %s
// A second run finds nothing to do.
// RUN: subfloor-opt %s --subfloor-prepare-divisors --subfloor-prepare-divisors | FileCheck %s

// CHECK-LABEL: @computed
// CHECK: %[[SUM:.+]] = arith.addi %arg1, %arg1
// CHECK-NEXT: %[[D:.+]] = subfloor_exec.prepare_divisor %[[SUM]]
// CHECK-NEXT: scf.for
// CHECK-NEXT: subfloor_exec.divmod floor %{{.+}}, %[[D]]
// CHECK-NEXT: subfloor_exec.divmod ceil %{{.+}}, %[[D]]
func.func @computed(%n: i32, %d: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %sum = arith.addi %d, %d : i32
    %0:2 = subfloor_exec.divmod floor %i, %sum : i32
    %1:2 = subfloor_exec.divmod ceil %i, %sum : i32
  }
  return
}

// CHECK-LABEL: @spread
// CHECK-NEXT: %[[D:.+]] = subfloor_exec.prepare_divisor %arg1 : f32
// CHECK: scf.for
// CHECK: %[[LANES:.+]] = vector.broadcast %[[D]]
// CHECK-NEXT: subfloor_exec.divmod floor %arg2, %[[LANES]]
func.func @spread(%n: i32, %d: f32, %a: vector<4xf32>) {
  scf.for %i = %n to %n step %n : i32 {
    %b = vector.broadcast %d : f32 to vector<4xf32>
    %0:2 = subfloor_exec.divmod floor %a, %b : vector<4xf32>
  }
  return
}

// CHECK-LABEL: @filled
// CHECK-NEXT: %[[D:.+]] = subfloor_exec.prepare_divisor %arg1
// CHECK: subfloor_exec.divmod floor %out, %[[D]]
#id = affine_map<(i) -> (i)>
func.func @filled(%a: tensor<?xi32>, %d: i32) -> tensor<?xi32> {
  %b = linalg.fill ins(%d : i32) outs(%a : tensor<?xi32>) -> tensor<?xi32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%b : tensor<?xi32>) outs(%a : tensor<?xi32>) {
  ^bb0(%y: i32, %x: i32):
    %q, %r = subfloor_exec.divmod floor %x, %y : i32
    linalg.yield %q : i32
  } -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// These divisors change, are constant, or are not safe to compute early.
// CHECK-LABEL: @stays
// CHECK-NEXT: arith.constant
// CHECK-NEXT: scf.for
// CHECK-NOT: prepare_divisor
func.func @stays(%n: i32, %d: i32, %k: index, %m: memref<i32>, %t: tensor<?xi32>) {
  %seven = arith.constant 7 : i32
  scf.for %i = %n to %n step %n : i32 {
    %0:2 = subfloor_exec.divmod floor %n, %i : i32
    %1:2 = subfloor_exec.divmod floor %i, %seven : i32
    %loaded = memref.load %m[] : memref<i32>
    %2:2 = subfloor_exec.divmod floor %i, %loaded : i32
    %element = tensor.extract %t[%k] : tensor<?xi32>
    %3:2 = subfloor_exec.divmod floor %i, %element : i32
    %quotient = arith.floordivsi %n, %d : i32
    %4:2 = subfloor_exec.divmod floor %i, %quotient : i32
  }
  return
}
