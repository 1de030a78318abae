// DEFINE: %{generate} = subfloor-opt %s --subfloor-create-entries=use-device --inline \
// DEFINE:   --symbol-dce --convert-subfloor-to-linalg --subfloor-bufferize \
// DEFINE:   --subfloor-place-buffers=use-device --subfloor-outline-kernels=use-device \
// DEFINE:   --subfloor-generate-gpu-kernels
// RUN: %{generate} | FileCheck %s
// RUN: %{generate} --convert-scf-to-cf --subfloor-compile-gpu-kernels=format=nvvm \
// RUN:   | FileCheck %s --check-prefix=NVVM

// CHECK: memref.alloc{{.+}}subfloor_exec.place = 1
// CHECK: subfloor_exec.launch @__subfloor_kernels::@__subfloor_kernel0
// CHECK-SAME: lanes = 4
// CHECK: gpu.func @__subfloor_kernel0(
// CHECK: llvm.load {{.+}} -> vector<1xf32>
// CHECK: gpu.func @__subfloor_kernel0_wide(
// CHECK: llvm.load {{.+}} {alignment = 16 : i64} {{.+}} -> vector<4xf32>

// NVVM: llvm.func @__subfloor_kernel0({{.+}}nvvm.kernel
// NVVM: nvvm.read.ptx.sreg.ctaid.x
// NVVM: llvm.intr.fma
func.func @main(%a: tensor<64xf32>, %b: tensor<64xf32>) -> tensor<64xf32> {
  %0 = subfloor.floordiv %a, %b : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %0 : tensor<64xf32>
}
