// RUN: subfloor-opt %s --subfloor-narrow-kernels | FileCheck %s

// Only one division is left in 64 bits.
// CHECK-LABEL: @clock
// CHECK: subfloor_exec.divmod floor %arg0, %c86400_i64{{.*}} : i64
// CHECK: subfloor_exec.divmod floor unsigned {{.+}} range [0, 86399] : i32
// CHECK: subfloor_exec.divmod floor unsigned {{.+}} range [0, 86399] : i32
// CHECK: arith.extui {{.+}} : i32 to i64
subfloor_exec.kernel @clock : (i64) -> (i64, i64) reads [array] {
^bb0(%t: i64):
  %minute = arith.constant 60 : i64
  %hour = arith.constant 3600 : i64
  %day = arith.constant 86400 : i64
  %minutes, %second = subfloor_exec.divmod floor %t, %minute : i64
  %days, %rest = subfloor_exec.divmod floor %t, %day : i64
  %hours, %unused = subfloor_exec.divmod floor %rest, %hour : i64
  subfloor_exec.yield %hours, %second : i64, i64
}

// The product fits 16 bits only without a sign, so a signed maximum stays wide.
// CHECK-LABEL: @signs
// CHECK: arith.muli {{.+}} : i16
// CHECK: subfloor_exec.divmod floor unsigned {{.+}} : i16
// CHECK: arith.maxsi {{.+}} : i32
subfloor_exec.kernel @signs : (i8) -> (i32, i32) reads [array] {
^bb0(%byte: i8):
  %seven = arith.constant 7 : i32
  %x = arith.extui %byte : i8 to i32
  %square = arith.muli %x, %x overflow<nsw> : i32
  %q, %r = subfloor_exec.divmod floor %square, %seven : i32
  %larger = arith.maxsi %square, %seven : i32
  subfloor_exec.yield %q, %larger : i32, i32
}
