// Only an op that cannot fail leaves a loop that may never run (F4).
// RUN: subfloor-opt %s --loop-invariant-code-motion \
// RUN:   | FileCheck %s --implicit-check-not=hoisted --implicit-check-not=stays

func.func @division(%n: index, %int: tensor<4xi32>, %none: tensor<0x1xi32>, %real: tensor<4xf32>, %open: tensor<?xf32>, %single: tensor<1xf32>) {
  %c1 = arith.constant 1 : index
  %nonzero = arith.constant dense<[1, -1, 2, 3]> : tensor<4xi32>
  %withZero = arith.constant dense<[1, -1, 0, 3]> : tensor<4xi32>
  %seven = subfloor.fill_constant value(7) : tensor<i32>
  %truncatedToZero = subfloor.fill_constant value(0.5) : tensor<i32>
  // CHECK-COUNT-6: {hoisted}
  // CHECK: scf.for
  // CHECK-COUNT-5: {stays}
  scf.for %i = %c1 to %n step %c1 {
    subfloor.floordiv %real, %real {hoisted} : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
    subfloor.floordiv %open, %single {hoisted} : tensor<?xf32>, tensor<1xf32> -> tensor<?xf32>
    subfloor.floordiv %int, %int on_zero(zero) {hoisted} : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
    subfloor.floordiv %int, %nonzero {hoisted} : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
    subfloor.floordiv %int, %seven {hoisted} : tensor<4xi32>, tensor<i32> -> tensor<4xi32>
    subfloor.floordiv %none, %int {hoisted} : tensor<0x1xi32>, tensor<4xi32> -> tensor<0x4xi32>

    subfloor.floordiv %int, %int {stays} : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
    subfloor.floordiv %int, %withZero {stays} : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
    subfloor.floordiv %int, %truncatedToZero {stays} : tensor<4xi32>, tensor<i32> -> tensor<4xi32>
    subfloor.floordiv %open, %real {stays} : tensor<?xf32>, tensor<4xf32> -> tensor<4xf32>
    subfloor.floordiv %open, %single {stays} : tensor<?xf32>, tensor<1xf32> -> tensor<4xf32>
  }
  return
}

func.func @creation(%n: index, %shape: tensor<1xi32>, %byte: ui8, %real: tensor<1xf64>, %open: tensor<?xf64>, %complex: complex<f32>) {
  %c1 = arith.constant 1 : index
  // CHECK-COUNT-6: {hoisted}
  // CHECK: scf.for
  // CHECK-COUNT-7: {stays}
  scf.for %i = %c1 to %n step %c1 {
    subfloor.empty {hoisted} : tensor<4xf32>
    subfloor.fill_constant value(1) {hoisted} : tensor<4xi8>
    subfloor.fill_constant value(%byte : ui8) {hoisted} : tensor<4xui8>
    subfloor.fill_constant value(%byte : ui8) {hoisted} : tensor<4xi16>
    subfloor.fill_constant value(%real : tensor<1xf64>) {hoisted} : tensor<4xf16>
    subfloor.fill_constant value(%complex : complex<f32>) {hoisted} : tensor<4xi1>

    subfloor.empty sizes(%n : index) {stays} : tensor<?xf32>
    subfloor.empty shape(%shape : tensor<1xi32>) {stays} : tensor<4xf32>
    subfloor.fill_constant value(%byte : ui8) {stays} : tensor<4xi8>
    subfloor.fill_constant value(%n : index) {stays} : tensor<4xui64>
    subfloor.fill_constant value(%real : tensor<1xf64>) {stays} : tensor<4xi64>
    subfloor.fill_constant value(%open : tensor<?xf64>) {stays} : tensor<4xf64>
    subfloor.fill_constant value(%complex : complex<f32>) {stays} : tensor<4xf32>
  }
  return
}

func.func @divmod(%n: index, %int: tensor<?xi32>, %real: tensor<?xf32>, %scalar: i32, %holds: i1) {
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %zero = arith.constant 0 : i32
  %half = arith.constant 0.5 : f32
  // CHECK-COUNT-3: {hoisted}
  // CHECK: scf.for
  // CHECK-COUNT-5: {stays}
  scf.for %i = %c1 to %n step %c1 {
    subfloor.divmod %int, %seven rounding(ceil) {hoisted} : tensor<?xi32>, i32 -> tensor<?xi32>
    subfloor.divmod %int, %scalar on_zero(zero) {hoisted} : tensor<?xi32>, i32 -> tensor<?xi32>
    subfloor.divmod %half, %real {hoisted} : f32, tensor<?xf32> -> tensor<?xf32>

    subfloor.divmod %int, %zero {stays} : tensor<?xi32>, i32 -> tensor<?xi32>
    subfloor.divmod %int, %scalar {stays} : tensor<?xi32>, i32 -> tensor<?xi32>
    subfloor.divmod %seven, %int {stays} : i32, tensor<?xi32> -> tensor<?xi32>
    subfloor.divmod %real, %real broadcast(static) {stays} : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
    subfloor.check %holds, bad_extent, "detail" {stays}
  }
  return
}
