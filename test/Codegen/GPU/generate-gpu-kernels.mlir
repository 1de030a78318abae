// RUN: subfloor-opt %s --subfloor-generate-gpu-kernels | FileCheck %s

// The table of loops is the last parameter. A failed check stores a byte.
// CHECK-LABEL: gpu.func @__subfloor_kernel0(
// CHECK-SAME: llvm.byval
// CHECK: llvm.load {{.+}} -> vector<1xi32>
// CHECK: subfloor_exec.divmod floor {{.+}} : vector<1xi32>
// CHECK: llvm.store {{.+}} : i8, !llvm.ptr<1>

// CHECK-DAG: gpu.func @__subfloor_kernel0_wide(
// CHECK-DAG: gpu.func @__subfloor_kernel0_uniform(
// CHECK-DAG: llvm.load {{.+}} {alignment = 16 : i64} {{.+}} -> vector<4xi32>
// CHECK: subfloor_exec.kernel @divide {{.+}} on_device code <lanes = 4,
// CHECK-SAME: general = @__subfloor_kernels::@__subfloor_kernel0_wide,
// CHECK-SAME: uniform = @__subfloor_kernels::@__subfloor_kernel0_uniform,
// CHECK-SAME: narrow = @__subfloor_kernels::@__subfloor_kernel0,
subfloor_exec.kernel @divide : (i32, i32) -> i32 reads [array, divisor] on_device {
^bb0(%a: i32, %b: i32):
  %d = subfloor_exec.require %b, %b, division_by_zero, "zero" : i32, i32
  %q, %r = subfloor_exec.divmod floor %a, %d : i32
  subfloor_exec.yield %q : i32
}
