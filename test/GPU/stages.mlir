// DEFINE: %{generate} = subfloor-opt %s --subfloor-stage-input=use-device \
// DEFINE:   --subfloor-stage-linalg --subfloor-stage-launch=use-device \
// DEFINE:   --subfloor-generate-gpu-kernels
// RUN: %{generate} | FileCheck %s
// RUN: %{generate} --subfloor-expand-division=chip=sm_90 --convert-scf-to-cf \
// RUN:   --subfloor-compile-gpu-kernels=format=nvvm | FileCheck %s --check-prefix=NVVM

// CHECK: subfloor_exec.launch @kernel0
// CHECK: gpu.func @__subfloor_kernel0(
// CHECK: llvm.load {{.+}} -> vector<1xf32>
// CHECK: gpu.func @__subfloor_kernel0_wide(
// CHECK: llvm.load {{.+}} {alignment = 16 : i64} {{.+}} -> vector<4xf32>
// CHECK: subfloor_exec.kernel @kernel0 {{.+}} on_device code <lanes = 4

// NVVM: llvm.func @__subfloor_kernel0({{.+}}llvm.byval{{.+}}nvvm.kernel
// NVVM: nvvm.read.ptx.sreg.ctaid.x
// NVVM: llvm.intr.fma
func.func @main(%a: tensor<64xf32>, %b: tensor<64xf32>) -> tensor<64xf32> {
  %0 = subfloor.floordiv %a, %b : tensor<64xf32>, tensor<64xf32> -> tensor<64xf32>
  return %0 : tensor<64xf32>
}
