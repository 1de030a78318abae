// RUN: subfloor-opt %s --subfloor-lower-vectors | FileCheck %s \
// RUN:   --implicit-check-not=vector.transfer --implicit-check-not=vector.mask \
// RUN:   --implicit-check-not=vector.create_mask

!view = memref<?xi32, strided<[?], offset: ?>>

// CHECK-LABEL: @masked_read
// CHECK: %[[WHOLE:.+]] = arith.cmpi sge, %arg2, %c8
// CHECK: %[[UNIT:.+]] = arith.cmpi eq, %strides, %c1
// CHECK: %[[FAST:.+]] = arith.andi %[[WHOLE]], %[[UNIT]]
// CHECK: scf.if %[[FAST]]
// CHECK: vector.load
// CHECK: else
// CHECK: arith.cmpi eq, %strides, %c0
// CHECK: %[[ONE:.+]] = memref.load
// CHECK-NEXT: vector.broadcast %[[ONE]]
// CHECK: else
// CHECK: scf.for
// CHECK: scf.if
// CHECK: memref.load
// CHECK-NEXT: vector.insert
func.func @masked_read(%a: !view, %i: index, %n: index, %pad: i32) -> vector<8xi32> {
  %mask = vector.create_mask %n : vector<8xi1>
  %0 = vector.mask %mask {
    vector.transfer_read %a[%i], %pad {in_bounds = [true]} : !view, vector<8xi32>
  } : vector<8xi1> -> vector<8xi32>
  return %0 : vector<8xi32>
}

// Each row is a store of bytes.
// CHECK-LABEL: @bools
// CHECK-COUNT-2: vector.store {{.+}} vector<8xi8>
func.func @bools(%a: memref<2x8xi1>, %v: vector<2x8xi1>) {
  %c0 = arith.constant 0 : index
  vector.transfer_write %v, %a[%c0, %c0] {in_bounds = [true, true]} : vector<2x8xi1>, memref<2x8xi1>
  return
}

// CHECK-LABEL: @sums
// CHECK-COUNT-2: vector.reduction <add>, {{.+}} : vector<8xi32> into i32
func.func @sums(%v: vector<2x8xi32>, %start: vector<2xi32>) -> vector<2xi32> {
  %0 = vector.multi_reduction <add>, %v, %start [1] : vector<2x8xi32> to vector<2xi32>
  return %0 : vector<2xi32>
}
