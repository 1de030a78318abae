// RUN: subfloor-opt %s --subfloor-to-llvm --split-input-file --verify-diagnostics
// RUN: not subfloor-opt /dev/null --subfloor-to-llvm=cpu=z80 2>&1 | FileCheck %s --check-prefix=CPU
// RUN: not subfloor-opt /dev/null --subfloor-to-nvvm=chip=sm_70 2>&1 | FileCheck %s --check-prefix=CHIP

// CPU: 'z80' is no processor of
// CHIP: 'sm_70' is no supported chip; use sm_75 or later

func.func @place() -> tensor<4xf32> {
  // expected-error @+1 {{place(pinned) needs a GPU}}
  %0 = subfloor.empty place(pinned) : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @elided() -> tensor<2xi32> {
  // expected-error @+1 {{has no data}}
  %0 = arith.constant dense_resource<__elided__> : tensor<2xi32>
  return %0 : tensor<2xi32>
}

// -----

func.func @short_blob() -> tensor<2xi32> {
  // expected-error @+1 {{has 4 bytes, which is the wrong size}}
  %0 = arith.constant dense_resource<short> : tensor<2xi32>
  return %0 : tensor<2xi32>
}
{-# dialect_resources: { builtin: { short: "0x0400000001000000" } } #-}

// -----

// expected-error @+1 {{a public function cannot take or return 'memref<4xf32>'}}
func.func @buffer(%a: memref<4xf32>) {
  return
}

// -----

func.func @rank_33() {
  // expected-error @+1 {{a tensor may have a rank of at most 32}}
  %0 = tensor.empty() : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
  return
}
