// RUN: subfloor-opt %s --subfloor-prepare-transfers | FileCheck %s
// RUN: subfloor-opt %s --subfloor-prepare-transfers --one-shot-bufferize | FileCheck %s --check-prefix=BUFFERS

// The elements that the mask leaves out must be copied.
// CHECK-LABEL: @masked_write
// CHECK: %[[HIDDEN:.+]] = tensor.cast %arg1 : tensor<4xi32> to tensor<?xi32>
// CHECK-NEXT: vector.transfer_write %arg0, %[[HIDDEN]][%c0], %arg2
// BUFFERS: memref.copy
// BUFFERS: vector.transfer_write
func.func @masked_write(%v: vector<4xi32>, %t: tensor<4xi32>, %mask: vector<4xi1>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %0 = vector.mask %mask {
    vector.transfer_write %v, %t[%c0] : vector<4xi32>, tensor<4xi32>
  } : vector<4xi1> -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: @one_element
// CHECK: %[[ELEMENT:.+]] = tensor.extract %arg0[]
// CHECK: scf.for
// CHECK-NEXT: vector.broadcast %[[ELEMENT]]
func.func @one_element(%t: tensor<i32>, %start: vector<4xi32>, %pad: i32, %n: index) -> vector<4xi32> {
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c1 to %n step %c1 iter_args(%sum = %start) -> vector<4xi32> {
    %v = vector.transfer_read %t[], %pad {in_bounds = [true], permutation_map = affine_map<() -> (0)>}
        : tensor<i32>, vector<4xi32>
    %next = arith.addi %sum, %v : vector<4xi32>
    scf.yield %next : vector<4xi32>
  }
  return %0 : vector<4xi32>
}
