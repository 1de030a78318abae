// RUN: subfloor-opt %s --subfloor-to-llvm="triple=x86_64-linux-gnu cpu=x86-64-v3" \
// RUN:   | FileCheck %s --implicit-check-not=malloc --implicit-check-not=abort
// RUN: subfloor-compile %s --triple=x86_64-linux-gnu --cpu=x86-64-v3 --emit=asm -o - \
// RUN:   | FileCheck %s --check-prefix=AVX2 --implicit-check-not=idiv --implicit-check-not=vpinsr
// RUN: subfloor-compile %s --triple=x86_64-linux-gnu --cpu=x86-64-v4 --emit=asm -o - \
// RUN:   | FileCheck %s --check-prefix=AVX512
// RUN: subfloor-compile %s --triple=aarch64-linux-gnu --emit=asm -o - \
// RUN:   | FileCheck %s --check-prefix=NEON

// CHECK: llvm.func internal @subfloor_main.body
// CHECK-SAME: target_cpu = "x86-64-v3"
// CHECK: llvm.call @subfloorRtCheck
// CHECK: llvm.call @subfloorRtLaunch
// CHECK: llvm.func @subfloor_main(%{{.+}}: !llvm.ptr, %{{.+}}: !llvm.ptr, %{{.+}}: !llvm.ptr) -> i32
// CHECK-SAME: target_cpu = "x86-64",
// CHECK: llvm.call @subfloorRtChooseCPU
// CHECK: llvm.call @subfloorRtInvoke

// One kernel divides as floats, and the one for a uniform divisor multiplies.
// AVX2-DAG: vdivps {{.*}}%ymm
// AVX2-DAG: vpmulhuw {{.*}}%ymm
// AVX2-DAG: vmovnt
// AVX512-DAG: vrcp14ps {{.*}}%zmm
// AVX512-DAG: vpmulhuw {{.*}}%zmm
// NEON-DAG: fdiv v{{[0-9]+}}.4s
// NEON-DAG: umull
func.func @main(%a: tensor<?xi16>, %b: tensor<?xi16>) -> tensor<?xi16> {
  %0 = subfloor.floordiv %a, %b : tensor<?xi16>, tensor<?xi16> -> tensor<?xi16>
  return %0 : tensor<?xi16>
}
