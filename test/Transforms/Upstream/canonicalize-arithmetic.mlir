// RUN: subfloor-opt %s --subfloor-canonicalize | FileCheck %s --check-prefixes=BOTH,CHECK
// RUN: subfloor-opt %s --canonicalize | FileCheck %s --check-prefixes=BOTH,CHECK
// RUN: mlir-opt %s --canonicalize | FileCheck %s --check-prefixes=BOTH,STOCK

// The STOCK lines show the faults of upstream. When one stops matching, upstream
// is mended, and its entry in FaultyRewrites.cpp can go.

// BOTH-LABEL: @through_a_byte
// CHECK: arith.index_cast %{{.*}} : i8 to index
// CHECK: arith.index_castui %{{.*}} : i8 to index
// STOCK-NEXT: return %arg0, %arg0
func.func @through_a_byte(%n: index) -> (index, index) {
  %low = arith.index_cast %n : index to i8
  %signed = arith.index_cast %low : i8 to index
  %byte = arith.index_castui %n : index to i8
  %unsigned = arith.index_castui %byte : i8 to index
  return %signed, %unsigned : index, index
}

// BOTH-LABEL: @through_an_index
// BOTH-NEXT: return %arg0
func.func @through_an_index(%byte: i8) -> i8 {
  %n = arith.index_cast %byte : i8 to index
  %same = arith.index_cast %n : index to i8
  return %same : i8
}

// BOTH-LABEL: @two_roundings
// CHECK-COUNT-2: arith.truncf
// STOCK-NEXT: arith.sitofp %arg0 : i64 to f32
// STOCK-NEXT: arith.uitofp %arg0 : i64 to f32
func.func @two_roundings(%n: i64) -> (f32, f32) {
  %signed = arith.sitofp %n : i64 to f64
  %x = arith.truncf %signed : f64 to f32
  %unsigned = arith.uitofp %n : i64 to f64
  %y = arith.truncf %unsigned : f64 to f32
  return %x, %y : f32, f32
}

// BOTH-LABEL: @cancels_at_an_unknown_size
// CHECK-NEXT: arith.xori
// STOCK-NEXT: arith.constant dense<0> : tensor<?xi32>
func.func @cancels_at_an_unknown_size(%x: tensor<?xi32>) -> tensor<?xi32> {
  %zeros = arith.xori %x, %x : tensor<?xi32>
  return %zeros : tensor<?xi32>
}

// BOTH-LABEL: @complex_identities
// CHECK: complex.sub
// CHECK: complex.add
// CHECK: complex.mul
// CHECK: complex.div
// CHECK: complex.exp
// CHECK: complex.log
// STOCK-NEXT: return %arg0 :
func.func @complex_identities(%a: complex<f32>, %b: complex<f32>) -> complex<f32> {
  %one = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
  %0 = complex.sub %a, %b : complex<f32>
  %1 = complex.add %0, %b : complex<f32>
  %2 = complex.mul %1, %one : complex<f32>
  %3 = complex.div %2, %one : complex<f32>
  %4 = complex.exp %3 : complex<f32>
  %5 = complex.log %4 : complex<f32>
  return %5 : complex<f32>
}
