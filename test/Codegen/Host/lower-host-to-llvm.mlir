// RUN: subfloor-opt %s --split-input-file --verify-diagnostics --convert-scf-to-cf \
// RUN:   --subfloor-lower-host-to-llvm="triple=x86_64-linux-gnu cpu=x86-64-v3" | FileCheck %s

// CHECK: llvm.target_triple = "x86_64-{{.*}}linux-gnu"
// CHECK-LABEL: llvm.func internal @body.local(%arg0: !llvm.ptr)
// CHECK-SAME: target_cpu = "x86-64-v3"
// CHECK: llvm.call @subfloorRtGetArgument(%arg0,
// Any byte but zero is a true bool.
// CHECK: %[[BYTE:.+]] = llvm.load {{.+}} -> i8
// CHECK: llvm.icmp "ne" %[[BYTE]]
// CHECK: llvm.call @subfloorRtCheck(%arg0,
// CHECK: llvm.call @subfloorRtAllocate(%arg0,
// CHECK: llvm.call @subfloorRtSetResult(%arg0,
// CHECK: llvm.call @subfloorRtRelease(%arg0,
// CHECK: llvm.func @subfloor_f(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: !llvm.ptr) -> i32
// CHECK: llvm.call @subfloorRtInvoke(%arg0, %arg1, %arg2,
func.func private @body() {
  %flag = subfloor_exec.argument 0 : memref<i1, strided<[], offset: ?>>
  %ok = memref.load %flag[] : memref<i1, strided<[], offset: ?>>
  subfloor.check %ok, bad_extent, "no"
  %r = subfloor_exec.alloc cpu () zeroed for_result 0 : memref<4xf32>
  subfloor_exec.result 0, %r : memref<4xf32>
  memref.dealloc %r : memref<4xf32>
  return
}
subfloor_exec.entry @subfloor_f "f" = @body
    arguments [#subfloor_exec.port<tensor<i1>, bool, cpu>]
    results [#subfloor_exec.port<tensor<4xf32>, float32, cpu>]

// -----

// Only a loop that may run for long polls for an interrupt.
// CHECK-LABEL: llvm.func internal @unbounded.local
// CHECK: llvm.call @subfloorRtEnter
// CHECK: llvm.call @subfloorRtPoll
// CHECK-LABEL: llvm.func internal @bounded.local
// CHECK-NOT: llvm.call @subfloorRtPoll
func.func private @unbounded(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {}
  return
}
func.func private @bounded(%a: memref<?xi8>, %v: i8, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %c64 step %c1 {}
  scf.for %i = %c0 to %n step %c1 {
    memref.store %v, %a[%i] : memref<?xi8>
  }
  return
}

// -----

// expected-error @below {{has not been compiled; run the earlier stages}}
subfloor_exec.kernel @copy : (i8) -> i8 reads [array] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}
