// RUN: subfloor-opt %s --mlir-print-local-scope | FileCheck %s
// RUN: subfloor-opt %s --mlir-print-op-generic | subfloor-opt --mlir-print-local-scope | FileCheck %s
// RUN: subfloor-opt %s | subfloor-opt --emit-bytecode | subfloor-opt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @elements
func.func @elements(%a: i32, %u: vector<2x8xi8>, %x: bf16, %ok: i1, %mask: vector<2x8xi1>) {
  // CHECK-NEXT: subfloor_exec.divmod floor %arg0, %arg0 : i32
  %0:2 = subfloor_exec.divmod floor %a, %a : i32
  // CHECK-NEXT: subfloor_exec.divmod ceil unsigned %arg1, %arg1 on_zero(zero) : vector<2x8xi8>
  %1:2 = subfloor_exec.divmod ceil unsigned %u, %u on_zero(zero) : vector<2x8xi8>
  // CHECK-NEXT: subfloor_exec.divmod trunc %arg2, %arg2 : bf16
  %2:2 = subfloor_exec.divmod trunc %x, %x : bf16
  // CHECK-NEXT: subfloor_exec.prepare_divisor %arg0 : i32
  %3 = subfloor_exec.prepare_divisor %a : i32
  // CHECK-NEXT: subfloor_exec.require %arg2, %arg3, value_does_not_fit, "large" : bf16, i1
  %4 = subfloor_exec.require %x, %ok, value_does_not_fit, "large" : bf16, i1
  // CHECK-NEXT: vector.mask %arg4 { subfloor_exec.require %arg1, %arg1, division_by_zero, "zero"
  %5 = vector.mask %mask {
    subfloor_exec.require %u, %u, division_by_zero, "zero" : vector<2x8xi8>, vector<2x8xi8>
  } : vector<2x8xi1> -> vector<2x8xi8>
  return
}

// CHECK-LABEL: @buffers
func.func @buffers(%t: tensor<?x4xi32>, %n: index) {
  // CHECK-NEXT: subfloor_exec.broadcast %arg0 to [%arg1, %arg1] : tensor<?x4xi32> -> tensor<?x4xi32>
  %0 = subfloor_exec.broadcast %t to [%n, %n] : tensor<?x4xi32> -> tensor<?x4xi32>
  // CHECK-NEXT: subfloor_exec.alloc cpu () : memref<i1>
  %1 = subfloor_exec.alloc cpu () : memref<i1>
  // CHECK-NEXT: %[[BUFFER:.+]] = subfloor_exec.alloc gpu (%arg1) zeroed for_result 0 : memref<?x4xf32>
  %2 = subfloor_exec.alloc gpu (%n) zeroed for_result 0 : memref<?x4xf32>
  // CHECK-NEXT: %[[HOST:.+]] = subfloor_exec.map %[[BUFFER]] : memref<?x4xf32>
  %3 = subfloor_exec.map %2 : memref<?x4xf32>
  // CHECK-NEXT: subfloor_exec.unmap %[[HOST]] written : memref<?x4xf32>
  subfloor_exec.unmap %3 written : memref<?x4xf32>
  return
}

// CHECK-LABEL: @body
func.func private @body() {
  // CHECK-NEXT: %[[A:.+]] = subfloor_exec.argument 0 : tensor<?xi8>
  %a = subfloor_exec.argument 0 : tensor<?xi8>
  // CHECK-NEXT: subfloor_exec.result 0, %[[A]] : tensor<?xi8>
  subfloor_exec.result 0, %a : tensor<?xi8>
  return
}

// CHECK: subfloor_exec.entry @entry "name" = @body uses_device
// CHECK-SAME: arguments [#subfloor_exec.port<tensor<?xi8>, uint8, gpu>]
// CHECK-SAME: results [#subfloor_exec.port<tensor<?xi8>, int8, pinned>]
subfloor_exec.entry @entry "name" = @body uses_device
    arguments [#subfloor_exec.port<tensor<?xi8>, uint8, gpu>]
    results [#subfloor_exec.port<tensor<?xi8>, int8, pinned>]

// CHECK: subfloor_exec.kernel @divide : (i32, i32) -> i32 reads [broadcast, value] checker @check [1] {
// CHECK: subfloor_exec.yield %{{.+}} : i32
subfloor_exec.kernel @divide : (i32, i32) -> i32 reads [broadcast, value] checker @check [1] {
^bb0(%a: i32, %b: i32):
  %d = subfloor_exec.require %b, %b, division_by_zero, "zero" : i32, i32
  %q, %r = subfloor_exec.divmod floor %a, %d : i32
  subfloor_exec.yield %q : i32
}

// CHECK: subfloor_exec.kernel @check : (i32) -> () reads [value] {
// CHECK: subfloor_exec.yield keeps %{{.+}} : i32
subfloor_exec.kernel @check : (i32) -> () reads [value] {
^bb0(%b: i32):
  %d = subfloor_exec.require %b, %b, division_by_zero, "zero" : i32, i32
  subfloor_exec.yield keeps %d : i32
}

// CHECK: subfloor_exec.kernel @compiled : () -> f32 reads [] on_device
// CHECK-SAME: code <lanes = 4, general = @code, narrow = @code, checks = [#subfloor_exec.check<division_by_zero, "zero">]>
subfloor_exec.kernel @compiled : () -> f32 reads [] on_device
    code <lanes = 4, general = @code, narrow = @code,
          checks = [#subfloor_exec.check<division_by_zero, "zero">]>
func.func private @code()

// CHECK-LABEL: @launches
func.func @launches(%a: memref<?xi32>, %b: i32, %n: index) {
  // CHECK-NEXT: subfloor_exec.launch @divide [%arg2] ins(%arg0, %arg1 : memref<?xi32>, i32) outs(%arg0 : memref<?xi32>)
  // CHECK-SAME: maps [affine_map<(d0) -> (0)>, affine_map<(d0) -> ()>, affine_map<(d0) -> (d0)>] checks [loc("f":1:2)]
  subfloor_exec.launch @divide [%n] ins(%a, %b : memref<?xi32>, i32) outs(%a : memref<?xi32>)
      maps [affine_map<(i) -> (0)>, affine_map<(i) -> ()>, affine_map<(i) -> (i)>]
      checks [loc("f":1:2)]
  // CHECK-NEXT: subfloor_exec.launch @compiled [] results [0] maps [] checks [loc(unknown)]
  subfloor_exec.launch @compiled [] results [0] maps [] checks [loc(unknown)]
  return
}
