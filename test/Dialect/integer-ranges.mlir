// A comparison folds just where the bounds decide it.
// RUN: subfloor-opt %s --int-range-optimizations --canonicalize | FileCheck %s

// [-128, 127] // 10 is [-13, 12].
// CHECK-LABEL: @signed
// CHECK: %[[TRUE:.*]] = arith.constant dense<true>
// CHECK: %[[OPEN:.*]] = arith.cmpi sgt
// CHECK: return %[[TRUE]], %[[OPEN]]
func.func @signed(%a: tensor<4xi8>) -> (tensor<4xi1>, tensor<4xi1>) {
  %ten = subfloor.fill_constant value(10) : tensor<i8>
  %q = subfloor.floordiv %a, %ten : tensor<4xi8>, tensor<i8> -> tensor<4xi8>
  %least = arith.constant dense<-13> : tensor<4xi8>
  %0 = arith.cmpi sge, %q, %least : tensor<4xi8>
  %1 = arith.cmpi sgt, %q, %least : tensor<4xi8>
  return %0, %1 : tensor<4xi1>, tensor<4xi1>
}

// [0, 255] // [10, 200] is [0, 25].
// CHECK-LABEL: @unsigned
// CHECK: %[[TRUE:.*]] = arith.constant dense<true>
// CHECK: %[[OPEN:.*]] = arith.cmpi ult
// CHECK: return %[[TRUE]], %[[OPEN]]
func.func @unsigned(%a: tensor<2xi8>) -> (tensor<2xi1>, tensor<2xi1>) {
  %b = arith.constant dense<[10, 200]> : tensor<2xi8>
  %q = subfloor.floordiv %a, %b dtype(uint8) : tensor<2xi8>, tensor<2xi8> -> tensor<2xi8>
  %most = arith.constant dense<25> : tensor<2xi8>
  %0 = arith.cmpi ule, %q, %most : tensor<2xi8>
  %1 = arith.cmpi ult, %q, %most : tensor<2xi8>
  return %0, %1 : tensor<2xi1>, tensor<2xi1>
}

// A negative number over a negative one can be negative: MIN // -1 is MIN.
// CHECK-LABEL: @wraps
// CHECK: arith.cmpi sge
func.func @wraps(%x: tensor<2xi8>) -> tensor<2xi1> {
  %zero = arith.constant dense<0> : tensor<2xi8>
  %a = arith.minsi %x, %zero : tensor<2xi8>
  %b = arith.constant dense<[-1, -2]> : tensor<2xi8>
  %q = subfloor.floordiv %a, %b : tensor<2xi8>, tensor<2xi8> -> tensor<2xi8>
  %0 = arith.cmpi sge, %q, %zero : tensor<2xi8>
  return %0 : tensor<2xi1>
}

// CHECK-LABEL: @fill_has_the_range_of_its_value
// CHECK-NEXT: arith.constant dense<true>
// CHECK-NEXT: return
func.func @fill_has_the_range_of_its_value(%byte: i8) -> tensor<4xi1> {
  %v = arith.extui %byte : i8 to i32
  %t = subfloor.fill_constant value(%v : i32) : tensor<4xi32>
  %limit = arith.constant dense<256> : tensor<4xi32>
  %0 = arith.cmpi ult, %t, %limit : tensor<4xi32>
  return %0 : tensor<4xi1>
}

// Each result has one possible value, but a constant would lose something (F4).
// CHECK-LABEL: @no_constants
// CHECK: subfloor.floordiv
// CHECK: subfloor.fill_constant value(1) sizes
// CHECK: subfloor.empty place(gpu)
// CHECK: subfloor.empty uninit
func.func @no_constants(%b: tensor<4xui8>, %n: index) -> (tensor<4xui8>, tensor<?xi8>, tensor<4xi8>, tensor<4xi8>) {
  %zero = subfloor.constant dense<0> : tensor<4xui8>
  %0 = subfloor.floordiv %zero, %b : tensor<4xui8>, tensor<4xui8> -> tensor<4xui8>
  %1 = subfloor.fill_constant value(1) sizes(%n : index) : tensor<?xi8>
  %2 = subfloor.empty place(gpu) : tensor<4xi8>
  %3 = subfloor.empty uninit : tensor<4xi8>
  return %0, %1, %2, %3 : tensor<4xui8>, tensor<?xi8>, tensor<4xi8>, tensor<4xi8>
}

// CHECK-LABEL: @one_possible_value
// CHECK-NEXT: subfloor.constant dense<0> : tensor<4xui8>
// CHECK-NEXT: return
func.func @one_possible_value(%b: tensor<4xui8>) -> tensor<4xui8> {
  %zero = subfloor.constant dense<0> : tensor<4xui8>
  %q = subfloor.floordiv %zero, %b on_zero(zero) : tensor<4xui8>, tensor<4xui8> -> tensor<4xui8>
  return %q : tensor<4xui8>
}

// CHECK-LABEL: @floats_have_no_range
// CHECK: subfloor.floordiv
func.func @floats_have_no_range(%a: tensor<2xf32>) -> tensor<2xf32> {
  %b = subfloor.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %q = subfloor.floordiv %a, %b : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  return %q : tensor<2xf32>
}

// test/Unit/DivisionRangesTest.cpp tries all small ranges. By 10, a remainder
// is in [0, 9], [-9, 9] or [-9, 0].
// CHECK-LABEL: @remainders
// CHECK: %[[TRUE:.*]] = arith.constant dense<true>
// CHECK: %[[OPEN:.*]] = arith.cmpi sge
// CHECK: return %[[TRUE]], %[[OPEN]], %[[TRUE]]
func.func @remainders(%a: tensor<4xi8>) -> (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) {
  %ten = arith.constant 10 : i8
  %zero = arith.constant dense<0> : tensor<4xi8>
  %floor:2 = subfloor.divmod %a, %ten : tensor<4xi8>, i8 -> tensor<4xi8>
  %trunc:2 = subfloor.divmod %a, %ten rounding(trunc) : tensor<4xi8>, i8 -> tensor<4xi8>
  %ceil:2 = subfloor.divmod %a, %ten rounding(ceil) : tensor<4xi8>, i8 -> tensor<4xi8>
  %0 = arith.cmpi sge, %floor#1, %zero : tensor<4xi8>
  %1 = arith.cmpi sge, %trunc#1, %zero : tensor<4xi8>
  %2 = arith.cmpi sle, %ceil#1, %zero : tensor<4xi8>
  return %0, %1, %2 : tensor<4xi1>, tensor<4xi1>, tensor<4xi1>
}

// The remainder by 0 or 1 can only be 0, but the op may fail (F4).
// CHECK-LABEL: @remainder_keeps_its_error
// CHECK: %{{.*}}, %[[R:.*]] = subfloor.divmod
// CHECK: return %[[R]]
func.func @remainder_keeps_its_error(%a: tensor<4xi8>, %bit: i1) -> tensor<4xi8> {
  %b = arith.extui %bit : i1 to i8
  %q, %r = subfloor.divmod %a, %b : tensor<4xi8>, i8 -> tensor<4xi8>
  return %r : tensor<4xi8>
}
