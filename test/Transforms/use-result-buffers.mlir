// RUN: subfloor-opt %s --subfloor-use-result-buffers | FileCheck %s

#port = #subfloor_exec.port<tensor<8xi32>, int32, cpu>
#same = affine_map<(i) -> (i)>
!argument = memref<8xi32, strided<[?], offset: ?>>

// The checker keeps only the check, and the input that it needs.
// CHECK: subfloor_exec.kernel @divide_checker : (i32) -> () reads [divisor] {
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[D:.+]] = subfloor_exec.require
// CHECK-NEXT: subfloor_exec.yield keeps %[[D]]
// CHECK: subfloor_exec.kernel @divide {{.+}} checker @divide_checker [1]
subfloor_exec.kernel @divide : (i32, i32) -> i32 reads [array, divisor] {
^bb0(%a: i32, %b: i32):
  %d = subfloor_exec.require %b, %b, division_by_zero, "zero" : i32, i32
  %q, %r = subfloor_exec.divmod floor %a, %d : i32
  subfloor_exec.yield %q : i32
}

// CHECK-LABEL: func.func private @ends_in_launch
// CHECK-NOT: subfloor_exec.alloc
// CHECK: subfloor_exec.launch {{.+}} results [0]
// CHECK-NEXT: return
func.func private @ends_in_launch() {
  %n = arith.constant 8 : index
  %a = subfloor_exec.argument 0 : !argument
  %r = subfloor_exec.alloc cpu () : memref<8xi32>
  subfloor_exec.launch @divide [%n] ins(%a, %a : !argument, !argument) outs(%r : memref<8xi32>)
      maps [#same, #same, #same] checks [loc(unknown)]
  subfloor_exec.result 0, %r : memref<8xi32>
  memref.dealloc %r : memref<8xi32>
  return
}
subfloor_exec.entry @f "f" = @ends_in_launch arguments [#port] results [#port]

// The launch must not overwrite an argument before a check that may fail (R4).
// CHECK-LABEL: func.func private @ends_in_check
// CHECK: %[[R:.+]] = subfloor_exec.alloc cpu () for_result 0
// CHECK-NEXT: subfloor_exec.launch {{.+}} outs(%[[R]]
func.func private @ends_in_check() {
  %n = arith.constant 8 : index
  %no = arith.constant false
  %a = subfloor_exec.argument 0 : !argument
  %r = subfloor_exec.alloc cpu () : memref<8xi32>
  subfloor_exec.launch @divide [%n] ins(%a, %a : !argument, !argument) outs(%r : memref<8xi32>)
      maps [#same, #same, #same] checks [loc(unknown)]
  cf.assert %no, "late"
  subfloor_exec.result 0, %r : memref<8xi32>
  memref.dealloc %r : memref<8xi32>
  return
}
subfloor_exec.entry @g "g" = @ends_in_check arguments [#port] results [#port]
