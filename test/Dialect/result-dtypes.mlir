// R3, F4: the sign of a result is written down before its producer is folded.
// RUN: subfloor-opt %s --split-input-file --canonicalize \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MODULE
// RUN: subfloor-opt %s --split-input-file \
// RUN:     --pass-pipeline='builtin.module(func.func(canonicalize))' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FUNCTION

// Equal bits are merged, so the constant cannot tell.
// CHECK-LABEL: @both_signs
// CHECK-SAME: (tensor<i8> {subfloor.dtype = "uint8"}, tensor<i8> {subfloor.dtype = "int8"}, tensor<ui8>)
// CHECK: %[[BITS:.*]] = arith.constant dense<-56>
// CHECK: return %[[BITS]], %[[BITS]]
func.func @both_signs() -> (tensor<i8>, tensor<i8>, tensor<ui8>) {
  %0 = subfloor.fill_constant value(200) dtype(uint8) : tensor<i8>
  %1 = subfloor.fill_constant value(-56) : tensor<i8>
  %2 = subfloor.fill_constant value(200) : tensor<ui8>
  return %0, %1, %2 : tensor<i8>, tensor<i8>, tensor<ui8>
}

// -----

// CHECK-LABEL: @nothing_to_lose
// CHECK-SAME: -> tensor<i8> {{[{]$}}
func.func @nothing_to_lose() -> tensor<i8> {
  %0 = subfloor.fill_constant value(1) : tensor<i8>
  return %0 : tensor<i8>
}

// -----

// CHECK-LABEL: @written_by_hand
// CHECK-SAME: {subfloor.dtype = "int8"}
// CHECK-NEXT: arith.constant
func.func @written_by_hand() -> (tensor<i8> {subfloor.dtype = "int8"}) {
  %0 = subfloor.fill_constant value(1) dtype(uint8) : tensor<i8>
  return %0 : tensor<i8>
}

// -----

// A pass on one function cannot tell the callers, so it keeps the op.
// CHECK-LABEL: @callee
// MODULE-SAME: {subfloor.dtype = "uint8"}
// MODULE-NEXT: arith.constant
// FUNCTION-NEXT: subfloor.fill_constant
func.func @callee() -> tensor<i8> {
  %0 = subfloor.fill_constant value(200) dtype(uint8) : tensor<i8>
  return %0 : tensor<i8>
}

// CHECK-LABEL: func @caller
// MODULE-SAME: {subfloor.dtype = "uint8"}
func.func @caller() -> tensor<i8> {
  %0 = call @callee() : () -> tensor<i8>
  return %0 : tensor<i8>
}
