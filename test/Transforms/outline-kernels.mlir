// RUN: subfloor-opt %s --split-input-file --subfloor-outline-kernels | FileCheck %s
// RUN: subfloor-opt %s --split-input-file --subfloor-outline-kernels=use-device | FileCheck %s --check-prefix=DEVICE

// Equal ops share a kernel, whatever their shapes.
// CHECK-LABEL: @shared
// CHECK: subfloor_exec.launch @kernel0 [%{{[^,]+}}] ins(%arg0 :
// CHECK: subfloor_exec.launch @kernel0 [%{{.+}}, %{{.+}}] ins(%arg1 :
// CHECK: subfloor_exec.kernel @kernel0 : (f32) -> f32 reads [array] {
// CHECK-NOT: @kernel1
// DEVICE: subfloor_exec.kernel @kernel0 : (f32) -> f32 reads [array] on_device
func.func @shared(%a: memref<?xf32>, %b: memref<8x8xf32>) {
  linalg.negf ins(%a : memref<?xf32>) outs(%a : memref<?xf32>)
  linalg.negf ins(%b : memref<8x8xf32>) outs(%b : memref<8x8xf32>)
  return
}

// -----

// CHECK-LABEL: @kinds
// CHECK: subfloor_exec.launch @kernel0 {{.+}} checks [{{.+}}]
// CHECK: reads [array, divisor, broadcast, scalar, value]
#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (i)>
func.func @kinds(%a: memref<?x?xi32>, %column: memref<?xi32>, %one: memref<i32>, %v: i32) {
  linalg.generic {indexing_maps = [#all, #column, #column, affine_map<(i, j) -> ()>, #all],
                  iterator_types = ["parallel", "parallel"]}
      ins(%a, %column, %column, %one : memref<?x?xi32>, memref<?xi32>, memref<?xi32>, memref<i32>)
      outs(%a : memref<?x?xi32>) {
  ^bb0(%x: i32, %y: i32, %z: i32, %w: i32, %old: i32):
    %d = subfloor_exec.require %y, %y, division_by_zero, "zero" : i32, i32
    %q, %r = subfloor_exec.divmod floor %x, %d : i32
    %0 = arith.addi %q, %z : i32
    %1 = arith.addi %0, %w : i32
    %2 = arith.addi %1, %v : i32
    linalg.yield %2 : i32
  }
  return
}

// -----

// CHECK-LABEL: @no_launch
// CHECK: subfloor_exec.alloc cpu () zeroed : memref<64xf32>
// CHECK-NEXT: linalg.negf
// CHECK-NEXT: linalg.dot
func.func @no_launch(%tiny: memref<4xf32>, %sum: memref<f32>) {
  %zero = arith.constant 0.0 : f32
  %zeros = memref.alloc() : memref<64xf32>
  linalg.fill ins(%zero : f32) outs(%zeros : memref<64xf32>)
  linalg.negf ins(%tiny : memref<4xf32>) outs(%tiny : memref<4xf32>)
  linalg.dot ins(%zeros, %zeros : memref<64xf32>, memref<64xf32>) outs(%sum : memref<f32>)
  return
}

// -----

// With a device, a shape that the host reads is computed there (P3).
// DEVICE-LABEL: @shape
// DEVICE: linalg.add
func.func @shape(%a: memref<8xi64>, %i: index) -> i64 {
  %sum = memref.alloc() : memref<8xi64>
  linalg.add ins(%a, %a : memref<8xi64>, memref<8xi64>) outs(%sum : memref<8xi64>)
  %0 = memref.load %sum[%i] : memref<8xi64>
  return %0 : i64
}
