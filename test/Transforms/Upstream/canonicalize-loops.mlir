// RUN: subfloor-opt %s --subfloor-canonicalize | FileCheck %s --check-prefixes=BOTH,CHECK
// RUN: subfloor-opt %s --canonicalize | FileCheck %s --check-prefixes=BOTH,CHECK
// RUN: mlir-opt %s --canonicalize | FileCheck %s --check-prefixes=BOTH,STOCK

// The STOCK lines show the faults of upstream. When one stops matching, upstream
// is mended, and its entry in FaultyRewrites.cpp can go.

// The body must get the square in both arguments.
// BOTH-LABEL: @forwards_twice
// CHECK: ^bb0(%[[SQUARE:[a-z0-9]*]]: i32
// CHECK-NEXT: arith.addi %[[SQUARE]], %[[SQUARE]]
// STOCK: } do {
// STOCK: %[[SQUARE:.*]] = arith.muli
// STOCK-NEXT: arith.addi %[[SQUARE]], %arg2
func.func @forwards_twice(%start: i32, %limit: i32, %other: i32) -> i32 {
  %r:3 = scf.while (%x = %start) : (i32) -> (i32, i32, i32) {
    %small = arith.cmpi slt, %x, %limit : i32
    %next = scf.if %small -> i32 {
      %square = arith.muli %x, %x : i32
      scf.yield %square : i32
    } else {
      scf.yield %other : i32
    }
    scf.condition(%small) %next, %next, %x : i32, i32, i32
  } do {
  ^bb0(%a: i32, %b: i32, %last: i32):
    %sum = arith.addi %a, %b : i32
    scf.yield %sum : i32
  }
  return %r#2 : i32
}

// BOTH-LABEL: @two_hundred_trips
// CHECK: scf.for
// STOCK-NEXT: return %arg0
func.func @two_hundred_trips(%start: i32) -> i32 {
  %from = arith.constant -100 : i8
  %to = arith.constant 100 : i8
  %step = arith.constant 1 : i8
  %r = scf.for %i = %from to %to step %step iter_args(%x = %start) -> i32 : i8 {
    %square = arith.muli %x, %x : i32
    scf.yield %square : i32
  }
  return %r : i32
}

// BOTH-LABEL: @grows
// CHECK: scf.for {{.*}} -> (tensor<?xi32>)
// STOCK: scf.for {{.*}} -> (tensor<2xi32>)
func.func @grows(%pair: tensor<2xi32>, %from: index, %to: index, %step: index) -> tensor<?xi32> {
  %start = tensor.cast %pair : tensor<2xi32> to tensor<?xi32>
  %r = scf.for %i = %from to %to step %step iter_args(%x = %start) -> tensor<?xi32> {
    %twice = tensor.concat dim(0) %x, %x : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %twice : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

// BOTH-LABEL: @keeps_its_shape
// BOTH: scf.for {{.*}} -> (tensor<2xindex>)
func.func @keeps_its_shape(%pair: tensor<2xindex>, %from: index, %to: index, %step: index) -> tensor<?xindex> {
  %start = tensor.cast %pair : tensor<2xindex> to tensor<?xindex>
  %r = scf.for %i = %from to %to step %step iter_args(%x = %start) -> tensor<?xindex> {
    %next = tensor.insert %i into %x[%i] : tensor<?xindex>
    scf.yield %next : tensor<?xindex>
  }
  return %r : tensor<?xindex>
}

// BOTH-LABEL: @inserts_out_of_order
// BOTH: shared_outs(%[[FIRST:.*]] = %{{.*}}, %[[SECOND:.*]] = %
// CHECK: tensor.parallel_insert_slice %arg1 into %[[SECOND]]
// STOCK: tensor.parallel_insert_slice %arg1 into %[[FIRST]]
func.func @inserts_out_of_order(%whole: tensor<4xi32>, %a: tensor<1xi32>, %b: tensor<1xi32>)
    -> (tensor<?xi32>, tensor<?xi32>) {
  %start = tensor.cast %whole : tensor<4xi32> to tensor<?xi32>
  %r:2 = scf.forall (%i) in (2) shared_outs(%x = %start, %y = %start) -> (tensor<?xi32>, tensor<?xi32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %a into %y[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
      tensor.parallel_insert_slice %b into %x[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
    }
  }
  return %r#0, %r#1 : tensor<?xi32>, tensor<?xi32>
}
