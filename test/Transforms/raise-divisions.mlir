// RUN: subfloor-opt %s --subfloor-raise-divisions | FileCheck %s

// CHECK-LABEL: @remainder
// CHECK-NEXT: %{{.+}}, %[[REMAINDER:.+]] = subfloor_exec.divmod ceil
// CHECK-NEXT: return %[[REMAINDER]]
func.func @remainder(%a: i32, %b: i32) -> i32 {
  %q, %r = subfloor_exec.divmod ceil %a, %b : i32
  %product = arith.muli %b, %q : i32
  %difference = arith.subi %a, %product : i32
  return %difference : i32
}

// For a zero divisor the difference is `a`, but the remainder is 0.
// CHECK-LABEL: @zero_gives_zero
// CHECK: arith.subi
func.func @zero_gives_zero(%a: i32, %b: i32) -> i32 {
  %q, %r = subfloor_exec.divmod floor %a, %b on_zero(zero) : i32
  %product = arith.muli %q, %b : i32
  %difference = arith.subi %a, %product : i32
  return %difference : i32
}

// CHECK-LABEL: @floored_remainder
// CHECK-NEXT: arith.constant 60
// CHECK-NEXT: %{{.+}}, %[[REMAINDER:.+]] = subfloor_exec.divmod floor
// CHECK-NEXT: return %[[REMAINDER]]
func.func @floored_remainder(%a: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %b = arith.constant 60 : i32
  %q, %r = subfloor_exec.divmod trunc %a, %b : i32
  %is_negative = arith.cmpi slt, %r, %zero : i32
  %is_nonzero = arith.cmpi ne, %r, %zero : i32
  %steps = arith.andi %is_negative, %is_nonzero : i1
  %sum = arith.addi %r, %b : i32
  %floored = arith.select %steps, %sum, %r : i32
  return %floored : i32
}

// The divisor no longer depends on the dividend, and needs no check.
// CHECK-LABEL: @guard
// CHECK: %[[IS_ZERO:.+]] = arith.cmpi eq, %arg1
// CHECK: %[[DIVISOR:.+]] = arith.select %[[IS_ZERO]], %{{.+}}, %arg1
// CHECK-NEXT: subfloor_exec.divmod trunc %arg0, %[[DIVISOR]]
func.func @guard(%a: i8, %b: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %minus_one = arith.constant -1 : i8
  %least = arith.constant -128 : i8
  %is_zero = arith.cmpi eq, %b, %zero : i8
  %is_least = arith.cmpi eq, %a, %least : i8
  %negates = arith.cmpi eq, %b, %minus_one : i8
  %overflows = arith.andi %is_least, %negates : i1
  %is_undefined = arith.ori %is_zero, %overflows : i1
  %safe = arith.select %is_undefined, %one, %b : i8
  %checked = subfloor_exec.require %safe, %safe, division_by_zero, "" : i8, i8
  %q, %r = subfloor_exec.divmod trunc %a, %checked : i8
  return %q : i8
}
