// RUN: subfloor-opt %s --subfloor-place-buffers=use-device | FileCheck %s
// RUN: subfloor-opt %s --subfloor-place-buffers | FileCheck %s --check-prefix=HOST

// HOST-NOT: {{alloc gpu|subfloor_exec.map}}

subfloor_exec.kernel @fill : (f32) -> f32 reads [value] on_device {
^bb0(%v: f32):
  subfloor_exec.yield %v : f32
}

// The host copies only the element that it reads.
// CHECK-LABEL: @written_by_kernel
// CHECK: %[[BUFFER:.+]] = subfloor_exec.alloc gpu
// CHECK: %[[ELEMENT:.+]] = memref.subview %[[BUFFER]][%arg2] [1] [1]
// CHECK: %[[COPY:.+]] = subfloor_exec.map %[[ELEMENT]]
// CHECK-NEXT: memref.load %[[COPY]]
// CHECK-NEXT: subfloor_exec.unmap %[[COPY]] :
func.func @written_by_kernel(%v: f32, %n: index, %i: index) -> f32 {
  %buffer = subfloor_exec.alloc cpu (%n) : memref<?xf32>
  subfloor_exec.launch @fill [%n] ins(%v : f32) outs(%buffer : memref<?xf32>)
      maps [affine_map<(i) -> ()>, affine_map<(i) -> (i)>] checks []
  %0 = memref.load %buffer[%i] : memref<?xf32>
  return %0 : f32
}

// CHECK-LABEL: @written_by_host
// CHECK-NEXT: %[[BUFFER:.+]] = subfloor_exec.alloc cpu
// CHECK-NEXT: memref.store %arg0, %[[BUFFER]]
func.func @written_by_host(%v: f32, %n: index, %i: index) {
  %buffer = subfloor_exec.alloc cpu (%n) : memref<?xf32>
  memref.store %v, %buffer[%i] : memref<?xf32>
  return
}

// An operand that is used twice is mapped once.
// CHECK-LABEL: @anywhere
// CHECK-NEXT: %[[A:.+]] = subfloor_exec.map %arg0
// CHECK-NEXT: %[[SUM:.+]] = subfloor_exec.map %arg1
// CHECK-NEXT: linalg.dot ins(%[[A]], %[[A]] {{.+}} outs(%[[SUM]]
// CHECK-NEXT: subfloor_exec.unmap %[[SUM]] written
// CHECK-NEXT: subfloor_exec.unmap %[[A]] :
func.func @anywhere(%a: memref<?xf32>, %sum: memref<f32>) {
  linalg.dot ins(%a, %a : memref<?xf32>, memref<?xf32>) outs(%sum : memref<f32>)
  return
}
