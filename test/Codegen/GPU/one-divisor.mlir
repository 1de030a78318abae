// RUN: subfloor-compile %s --target=cuda --chip=sm_90 --emit=ptx -o - \
// RUN:   | FileCheck %s --implicit-check-not=rcp. --implicit-check-not=_gathering \
// RUN:     --implicit-check-not=_transposing

// A thread takes one reciprocal for all its elements. One loop needs no kernels
// for rows.
// CHECK-LABEL: .entry __subfloor_kernel0(
// CHECK: rcp.approx
// CHECK-LABEL: .entry __subfloor_kernel0_wide(
// CHECK: rcp.approx
func.func @main(%a: tensor<?xi32>, %b: tensor<i32>) -> tensor<?xi32> {
  %0 = subfloor.floordiv %a, %b on_zero(zero) : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}
