// RUN: subfloor-opt %s --subfloor-generate-cpu-kernels="triple=x86_64-linux-gnu cpu=x86-64-v4" | FileCheck %s
// RUN: not subfloor-opt %s --subfloor-generate-cpu-kernels=cpu=abacus 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: error: {{.*}}abacus

// The loops carry the check, and test it at the end.
// CHECK-LABEL: llvm.func internal @__subfloor_kernel0(
// CHECK: %[[LEAST:.+]] = scf.for {{.+}} to %arg2
// CHECK: scf.for {{.+}} to %arg1
// CHECK-COUNT-2: llvm.load {{.+}} -> vector<[[LANES:[0-9]+]]xi32>
// CHECK: subfloor_exec.divmod floor {{.+}} : vector<[[LANES]]xi32>
// CHECK: llvm.store {{.+}}nontemporal
// CHECK: arith.cmpi eq, %[[LEAST]]

// One divisor for each row.
// CHECK-LABEL: llvm.func internal @__subfloor_kernel0_uniform(
// CHECK: scf.for {{.+}} to %arg2
// CHECK: llvm.load {{.+}} -> vector<1xi32>
// CHECK: scf.for {{.+}} to %arg1

// One vector of divisors for all rows.
// CHECK-LABEL: llvm.func internal @__subfloor_kernel0_columnwise(
// CHECK: scf.for {{.+}} to %arg1
// CHECK: %[[DIVISORS:.+]] = llvm.load {{.+}} -> vector<16xi32>
// CHECK: scf.for {{.+}} to %arg2
// CHECK: subfloor_exec.divmod floor %{{.+}}, %[[DIVISORS]]

// CHECK: subfloor_exec.kernel @divide {{.+}} code <lanes = {{[0-9]+}}, general = @__subfloor_kernel0,
// CHECK-SAME: uniform = @__subfloor_kernel0_uniform, columnwise = @__subfloor_kernel0_columnwise,
// CHECK-SAME: checks = [#subfloor_exec.check<division_by_zero, "zero">]>
subfloor_exec.kernel @divide : (i32, i32) -> i32 reads [array, divisor] {
^bb0(%a: i32, %b: i32):
  %d = subfloor_exec.require %b, %b, division_by_zero, "zero" : i32, i32
  %q, %r = subfloor_exec.divmod floor %a, %d : i32
  subfloor_exec.yield %q : i32
}
