// Each option allows that target's instructions, and only where it runs (X3).
// RUN: subfloor-opt %s --subfloor-expand-division \
// RUN:   | FileCheck %s --implicit-check-not='{{llvm\.|math\.(fma|floor|round)|arith\.remf}}'
// RUN: subfloor-opt %s --subfloor-expand-division=cpu=x86-64-v3 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FMA --implicit-check-not='{{avx512|nvvm}}'
// RUN: subfloor-opt %s --subfloor-expand-division=chip=sm_90 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,GPU --implicit-check-not='{{x86|nvvm}}'
// RUN: subfloor-opt %s --subfloor-expand-division='cpu=x86-64-v4 chip=sm_90' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,AVX512,GPU

// RUN: not subfloor-opt %s --subfloor-expand-division=cpu=z80 2>&1 | FileCheck %s --check-prefix=CPU
// CPU: error: 'z80' is no processor of x86-64 or AArch64
// RUN: not subfloor-opt %s --subfloor-expand-division=chip=h100 2>&1 | FileCheck %s --check-prefix=CHIP
// CHIP: error: 'h100' is no chip

// These methods mix lanes, so a poison lane is frozen first.
// CHECK-LABEL: @host
// FMA: llvm.freeze %arg0
// FMA: math.fma
// AVX512: llvm.call_intrinsic "llvm.x86.avx512.rcp14
// CHECK: return
func.func @host(%a: vector<16xf32>, %b: vector<16xf32>) -> vector<16xf32> {
  %r = arith.remf %a, %b : vector<16xf32>
  return %r : vector<16xf32>
}

// CHECK-LABEL: gpu.module
// GPU-COUNT-2: llvm.call_intrinsic "llvm.nvvm.rcp.approx
// CHECK: gpu.return
gpu.module @device {
  gpu.func @divide(%a: vector<2xi32>, %b: vector<2xi32>) -> vector<2xi32> {
    %q = arith.divsi %a, %b : vector<2xi32>
    gpu.return %q : vector<2xi32>
  }
}
