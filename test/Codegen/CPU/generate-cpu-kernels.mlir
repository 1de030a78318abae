// RUN: subfloor-opt %s --subfloor-generate-cpu-kernels="triple=x86_64-linux-gnu cpu=x86-64-v4" | FileCheck %s
// RUN: not subfloor-opt %s --subfloor-generate-cpu-kernels=cpu=abacus 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: error: {{.*}}abacus

// The loop carries the check, and tests it at the end.
// CHECK-LABEL: llvm.func internal @__subfloor_kernel0(
// CHECK: %[[LEAST:.+]] = scf.for
// CHECK-COUNT-2: llvm.load {{.+}} -> vector<[[LANES:[0-9]+]]xi32>
// CHECK: subfloor_exec.divmod floor {{.+}} : vector<[[LANES]]xi32>
// CHECK: llvm.store {{.+}}nontemporal
// CHECK: arith.cmpi eq, %[[LEAST]]

// CHECK-LABEL: llvm.func internal @__subfloor_kernel0_uniform(
// CHECK: llvm.load {{.+}} -> vector<1xi32>
// CHECK: scf.for

// CHECK: subfloor_exec.kernel @divide {{.+}} code <lanes = {{[0-9]+}}, general = @__subfloor_kernel0,
// CHECK-SAME: uniform = @__subfloor_kernel0_uniform, checks = [#subfloor_exec.check<division_by_zero, "zero">]>
subfloor_exec.kernel @divide : (i32, i32) -> i32 reads [array, divisor] {
^bb0(%a: i32, %b: i32):
  %d = subfloor_exec.require %b, %b, division_by_zero, "zero" : i32, i32
  %q, %r = subfloor_exec.divmod floor %a, %d : i32
  subfloor_exec.yield %q : i32
}
