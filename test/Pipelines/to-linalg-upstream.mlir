// Stock mlir-opt tiles, fuses, vectorises and GPU-maps the exit's output (X4).
// RUN: subfloor-opt %s --subfloor-to-linalg -o %t

// RUN: mlir-opt %t --linalg-fuse-elementwise-ops | FileCheck %s --check-prefixes=CHECK,FUSE

// The schedule tiles every op, and fails if one does not vectorise.
// RUN: mlir-opt %t \
// RUN:   --transform-preload-library=transform-library-paths=%root_dir/examples/pipelines/vectorize.mlir \
// RUN:   --transform-interpreter | FileCheck %s --check-prefixes=CHECK,VECTOR --implicit-check-not=linalg.generic

// RUN: mlir-opt %t --linalg-fuse-elementwise-ops --one-shot-bufferize=bufferize-function-boundaries \
// RUN:   --convert-linalg-to-parallel-loops --gpu-map-parallel-loops \
// RUN:   --convert-parallel-loops-to-gpu -o %t.gpu
// RUN: FileCheck %s --check-prefixes=CHECK,GPU --implicit-check-not='{{scf.parallel|cf.assert.*by.zero}}' < %t.gpu
// RUN: mlir-opt %t.gpu --lower-affine --gpu-lower-to-nvvm-pipeline='cubin-chip=sm_80 cubin-features=+ptx70 cubin-format=isa' \
// RUN:   | FileCheck %s --check-prefix=PTX
// PTX: gpu.binary
// PTX-SAME: div.rn.f64

// CHECK-LABEL: @static
// FUSE-COUNT-2: cf.assert
// FUSE: linalg.generic {{.+}} ins(%arg0, %arg1, %arg2 :
// FUSE-NOT: linalg.generic
// VECTOR: scf.for
// VECTOR: vector.multi_reduction <or>
// VECTOR: cf.assert
// VECTOR: scf.for
// VECTOR: arith.divf {{.+}} : vector<16xf64>
// GPU-COUNT-2: cf.assert {{.+}} division by zero
// GPU: gpu.launch
// GPU-COUNT-2: arith.divf
// CHECK: return
func.func @static(%a: tensor<100xi32>, %b: tensor<100xi32>, %c: tensor<100xi32>) -> tensor<100xi32> {
  %p = subfloor.floordiv %a, %b : tensor<100xi32>, tensor<100xi32> -> tensor<100xi32>
  %q = subfloor.floordiv %p, %c : tensor<100xi32>, tensor<100xi32> -> tensor<100xi32>
  return %q : tensor<100xi32>
}

// The multiplier of the one divisor is found before all that.
// CHECK-LABEL: @dynamic
// FUSE: arith.divui
// FUSE: linalg.generic {{.+}} ["parallel"]} ins(%arg0, %arg1
// FUSE-NOT: {{linalg.generic|arith.divui}}
// VECTOR: vector.create_mask
// VECTOR: arith.divf {{.+}} : vector<16xf64>
// VECTOR: arith.muli {{.+}} : vector<16xi64>
// GPU-COUNT-2: cf.assert {{.+}} division by zero
// GPU: gpu.launch
// GPU-NOT: arith.divui
// CHECK: return
func.func @dynamic(%a: tensor<?xui64>, %b: tensor<?xui64>, %c: tensor<ui64>) -> tensor<?xui64> {
  %p, %r = subfloor.divmod %a, %b rounding(ceil) broadcast(static) : tensor<?xui64>, tensor<?xui64> -> tensor<?xui64>
  %q = subfloor.floordiv %r, %c : tensor<?xui64>, tensor<ui64> -> tensor<?xui64>
  return %q : tensor<?xui64>
}

// Either `?` may be 1. Only that case reads its elements one by one.
// CHECK-LABEL: @broadcast
// CHECK: scf.if
// FUSE-NEXT: linalg.generic {{.+}} ins(%arg0, %arg1 :
// VECTOR-NOT: vector.gather
// VECTOR: arith.divf {{.+}} : vector<16xf32>
// GPU: gpu.launch
// CHECK: else
// VECTOR: vector.gather
// GPU: gpu.launch
// CHECK: return
func.func @broadcast(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %q = subfloor.floordiv %a, %b : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  return %q : tensor<?xf32>
}
