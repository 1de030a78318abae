// RUN: subfloor-opt %s --subfloor-to-nvvm=chip=sm_90 | FileCheck %s --check-prefix=HOST
// RUN: subfloor-compile %s --target=cuda --chip=sm_75 --emit=ptx -o - | FileCheck %s \
// RUN:   --implicit-check-not=.extern --implicit-check-not=call.uni \
// RUN:   --implicit-check-not=trap --implicit-check-not=.local

// HOST: llvm.call @subfloorRtLaunch
// HOST: llvm.mlir.global {{.+}}.target sm_90

// CHECK: .target sm_75

// Bytes need no conversion and no division.
// CHECK-LABEL: .entry __subfloor_kernel1_wide
// CHECK-COUNT-2: ld.global{{(.nc)?}}.{{v4.b32|v2.b64}}
// CHECK-NOT: cvt.{{.*}}f32
// CHECK: rcp.approx.ftz.f32
// CHECK: st.global.{{v4.b32|v2.b64}}
// CHECK: st.global.b8
func.func @bytes(%a: tensor<?xi8>, %b: tensor<?xi8>) -> tensor<?xi8> {
  %0 = subfloor.floordiv %a, %b : tensor<?xi8>, tensor<?xi8> -> tensor<?xi8>
  return %0 : tensor<?xi8>
}

// Each float operation names its rounding, so ptxas cannot contract it.
// CHECK-LABEL: .entry __subfloor_kernel2_wide
// CHECK: ld.global{{(.nc)?}}.{{v4.b32|v2.b64}}
// CHECK: div.rn.f32
// CHECK-NOT: {{(add|sub|mul)\.f32}}
// CHECK: st.global.{{v4.b32|v2.b64}}
func.func @halves(%a: tensor<?x?xbf16>, %b: tensor<?x1xbf16>) -> tensor<?x?xbf16> {
  %0 = subfloor.floordiv %a, %b : tensor<?x?xbf16>, tensor<?x1xbf16> -> tensor<?x?xbf16>
  return %0 : tensor<?x?xbf16>
}

// CHECK-LABEL: .entry __subfloor_kernel2_gathering
// CHECK-DAG: ld.global{{(.nc)?}}.b16
// CHECK-DAG: ld.global{{(.nc)?}}.{{v4.b32|v2.b64}}
// CHECK: st.global.{{v4.b32|v2.b64}}
// CHECK-LABEL: .entry __subfloor_kernel2_transposing
// CHECK-COUNT-8: ld.global{{(.nc)?}}.b16
// CHECK-COUNT-4: st.shared.b16
// CHECK-NEXT: bar.sync
// CHECK-COUNT-4: ld.shared.b16

// CHECK-LABEL: .entry __subfloor_kernel3_wide
// CHECK: st.global.{{v4.b32|v2.b64}}
func.func @fill(%v: complex<f32>, %n: index) -> tensor<?xcomplex<f32>> {
  %0 = subfloor.fill_constant value(%v : complex<f32>) sizes(%n : index) : tensor<?xcomplex<f32>>
  return %0 : tensor<?xcomplex<f32>>
}

// ptxas converts a float that is stored narrowed, where we want its bits.
// CHECK-LABEL: .entry __subfloor_kernel4(
// CHECK: add.s16 [[BITS:%rs[0-9]+]],
// CHECK: st.global.b8 {{.+}}, [[BITS]];
func.func @low_byte(%a: tensor<?xf32>) -> tensor<?xi8> {
  %0 = arith.addf %a, %a : tensor<?xf32>
  %1 = arith.bitcast %0 : tensor<?xf32> to tensor<?xi32>
  %2 = arith.trunci %1 : tensor<?xi32> to tensor<?xi8>
  return %2 : tensor<?xi8>
}
