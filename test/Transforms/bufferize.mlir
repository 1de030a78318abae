// RUN: subfloor-opt %s --subfloor-bufferize | FileCheck %s --implicit-check-not=tensor

// An argument keeps its caller's strides, and is copied before it is written.
// CHECK-LABEL: @update
// CHECK: %[[A:.+]] = subfloor_exec.argument 0 : memref<4xi32, strided<[?], offset: ?>>
// CHECK: %[[COPY:.+]] = memref.alloc
// CHECK-NEXT: memref.copy %[[A]], %[[COPY]]
// CHECK-NEXT: memref.store %arg0, %[[COPY]]
// CHECK-NEXT: subfloor_exec.result 0, %[[COPY]]
// CHECK-NEXT: memref.dealloc %[[COPY]]
func.func private @update(%v: i32, %i: index) {
  %a = subfloor_exec.argument 0 : tensor<4xi32>
  %0 = tensor.insert %v into %a[%i] : tensor<4xi32>
  subfloor_exec.result 0, %0 : tensor<4xi32>
  return
}

// A temporary is freed after its last use, not at the end of its block.
// CHECK-LABEL: @temporary
// CHECK: %[[BUFFER:.+]] = memref.alloc
// CHECK: memref.load %[[BUFFER]]
// CHECK-NEXT: memref.dealloc %[[BUFFER]]
// CHECK-NEXT: arith.muli
func.func @temporary(%v: i32, %i: index) -> i32 {
  %0 = tensor.from_elements %v, %v : tensor<2xi32>
  %1 = tensor.extract %0[%i] : tensor<2xi32>
  %2 = arith.muli %1, %1 : i32
  return %2 : i32
}

// A buffer that leaves its block is freed by whoever owns it then.
// CHECK-LABEL: @branch
// CHECK: scf.if
// CHECK: memref.alloc
// CHECK: memref.load
// CHECK: scf.if %arg0
// CHECK-NEXT: memref.dealloc
func.func @branch(%flag: i1, %a: tensor<2xi32>, %v: i32, %i: index) -> i32 {
  %0 = scf.if %flag -> tensor<2xi32> {
    %new = tensor.from_elements %v, %v : tensor<2xi32>
    scf.yield %new : tensor<2xi32>
  } else {
    scf.yield %a : tensor<2xi32>
  }
  %1 = tensor.extract %0[%i] : tensor<2xi32>
  return %1 : i32
}
