// RUN: subfloor-opt %s --subfloor-inline --symbol-dce --split-input-file | FileCheck %s

// CHECK-LABEL: func @chain(
// CHECK-NEXT:    arith.addi
// CHECK-NEXT:    arith.muli
// CHECK-NEXT:    return
// CHECK-NOT:   func private
func.func @chain(%x: i32) -> i32 {
  %y = call @first(%x) : (i32) -> i32
  return %y : i32
}
func.func private @first(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  %z = call @second(%y) : (i32) -> i32
  return %z : i32
}
func.func private @second(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}

// -----

// A recursive function stays, but what it calls is inlined into it.
// CHECK-LABEL: func @recursion(
// CHECK-NEXT:    call @again
// CHECK:       func private @again(
// CHECK-NEXT:    cf.assert
// CHECK-NEXT:    call @again
func.func @recursion(%x: i1) {
  call @again(%x) : (i1) -> ()
  return
}
func.func private @again(%x: i1) {
  call @check(%x) : (i1) -> ()
  call @again(%x) : (i1) -> ()
  return
}
func.func private @check(%x: i1) {
  cf.assert %x, "false"
  return
}

// -----

// A region of `scf.if` can hold only one block.
// CHECK-LABEL: func @blocks(
// CHECK:         scf.if
// CHECK-NEXT:      call @two_blocks
// CHECK-NOT:     call
// CHECK:         cf.br
func.func @blocks(%x: i1) {
  scf.if %x {
    func.call @two_blocks() : () -> ()
  }
  call @two_blocks() : () -> ()
  return
}
func.func private @two_blocks() {
  cf.br ^next
^next:
  return
}

// -----

// Each function multiplies the size, until the copies would add too many ops.
// CHECK-LABEL: func @times320(
// CHECK-COUNT-5: call @times64
// CHECK:       func private @times64(
// CHECK-COUNT-64: cf.assert
// CHECK-NEXT:    return
func.func @times320(%x: i1) {
  call @times64(%x) : (i1) -> ()
  call @times64(%x) : (i1) -> ()
  call @times64(%x) : (i1) -> ()
  call @times64(%x) : (i1) -> ()
  call @times64(%x) : (i1) -> ()
  return
}
func.func private @times64(%x: i1) {
  call @times16(%x) : (i1) -> ()
  call @times16(%x) : (i1) -> ()
  call @times16(%x) : (i1) -> ()
  call @times16(%x) : (i1) -> ()
  return
}
func.func private @times16(%x: i1) {
  call @times4(%x) : (i1) -> ()
  call @times4(%x) : (i1) -> ()
  call @times4(%x) : (i1) -> ()
  call @times4(%x) : (i1) -> ()
  return
}
func.func private @times4(%x: i1) {
  cf.assert %x, "false"
  cf.assert %x, "false"
  cf.assert %x, "false"
  cf.assert %x, "false"
  return
}
