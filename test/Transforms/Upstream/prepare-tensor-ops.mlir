// RUN: subfloor-opt %s --subfloor-prepare-tensor-ops | FileCheck %s
// RUN: subfloor-opt %s --subfloor-prepare-tensor-ops=selects-only | FileCheck %s --check-prefix=SELECTS
// RUN: mlir-opt %s --convert-elementwise-to-linalg | FileCheck %s --check-prefix=STOCK

// Upstream gives the result the shape of the first choice.
// CHECK-LABEL: @choice
// CHECK-NEXT: scf.if %arg0
// SELECTS: scf.if %arg0
// STOCK: linalg.generic {{.*}} ins(%arg0, %arg1, %arg2 : {{.*}}) outs(%arg1 :
func.func @choice(%flag: i1, %a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.select %flag, %a, %b : tensor<?xi32>
  return %r : tensor<?xi32>
}

// CHECK-LABEL: @bool_resource
// CHECK-NEXT: arith.constant dense<[true, false, true]>
// SELECTS: dense_resource<flags>
func.func @bool_resource() -> tensor<3xi1> {
  %r = arith.constant dense_resource<flags> : tensor<3xi1>
  return %r : tensor<3xi1>
}

// CHECK-LABEL: @reshape
// CHECK-NEXT: %[[SHAPE:.*]] = arith.index_cast %arg1 : tensor<2xi32> to tensor<2xindex>
// CHECK-NEXT: tensor.reshape %arg0(%[[SHAPE]])
func.func @reshape(%x: tensor<?xf32>, %shape: tensor<2xi32>) -> tensor<?x?xf32> {
  %r = tensor.reshape %x(%shape) : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: @softmax
// CHECK: math.exp
// CHECK: arith.divf
func.func @softmax(%x: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.softmax dimension(0) ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @pack_and_unpack
// CHECK-NOT: linalg.{{(un)?}}pack
// CHECK: return
func.func @pack_and_unpack(%x: tensor<8xf32>, %room: tensor<2x4xf32>) -> tensor<8xf32> {
  %tiles = linalg.pack %x inner_dims_pos = [0] inner_tiles = [4] into %room : tensor<8xf32> -> tensor<2x4xf32>
  %r = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [4] into %x : tensor<2x4xf32> -> tensor<8xf32>
  return %r : tensor<8xf32>
}

{-# dialect_resources: { builtin: { flags: "0x01000000010002" } } #-}
