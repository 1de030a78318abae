// RUN: subfloor-opt %s --subfloor-lower-checks | FileCheck %s
// RUN: subfloor-opt %s --subfloor-lower-checks='to-asserts locate-messages' \
// RUN:   | FileCheck %s --check-prefix=ASSERT --implicit-check-not=subfloor.check

// CHECK-LABEL: @scalar
// CHECK: arith.cmpi eq, %arg1, %c0
// CHECK: subfloor.check
// CHECK-NEXT: return %arg0
// ASSERT: cf.assert %{{.+}}, "model.py:3:7: division by zero: it is 0"
func.func @scalar(%a: f32, %b: i32) -> f32 {
  %0 = subfloor_exec.require %a, %b, division_by_zero, "it is 0" : f32, i32 loc("model.py":3:7)
  return %0 : f32
}

// The mask is looked at only if some lane is zero.
// CHECK-LABEL: @masked
// CHECK: %[[ZEROS:.+]] = arith.cmpi eq, %arg0
// CHECK: %[[ANY:.+]] = vector.reduction <or>, %[[ZEROS]]
// CHECK: scf.if %[[ANY]]
// CHECK-NEXT: arith.andi %arg1, %[[ZEROS]]
// CHECK: subfloor.check
func.func @masked(%b: vector<8xi32>, %mask: vector<8xi1>) -> vector<8xi32> {
  %0 = vector.mask %mask {
    subfloor_exec.require %b, %b, division_by_zero, "it is 0" : vector<8xi32>, vector<8xi32>
  } : vector<8xi1> -> vector<8xi32>
  return %0 : vector<8xi32>
}

// In a loop, only a failure calls the runtime.
// CHECK-LABEL: @loop
// CHECK: scf.for
// CHECK: scf.if
// CHECK-NOT: }
// CHECK: subfloor.check
func.func @loop(%n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %0 = subfloor_exec.require %i, %i, division_by_zero, "it is 0" : i32, i32
  }
  return
}

// CHECK-LABEL: @kernel
// CHECK: subfloor_exec.require
subfloor_exec.kernel @kernel : (i32) -> i32 reads [array] {
^bb0(%b: i32):
  %0 = subfloor_exec.require %b, %b, division_by_zero, "it is 0" : i32, i32
  subfloor_exec.yield %0 : i32
}
