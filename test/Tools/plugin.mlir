// REQUIRES: plugin
// UNSUPPORTED: sanitizers
// DEFINE: %{plugin} = %build_dir/lib/SubfloorPlugin.so
// DEFINE: %{opt} = mlir-opt %s --load-dialect-plugin=%{plugin}

// RUN: %{opt} --canonicalize | FileCheck %s --check-prefix=FOLD
// RUN: %{opt} --pass-pipeline='builtin.module(subfloor-to-linalg)' \
// RUN:   | FileCheck %s --check-prefix=LINALG
// RUN: %{opt} --load-pass-plugin=%{plugin} \
// RUN:   --pass-pipeline='builtin.module(subfloor-to-llvm)' | FileCheck %s --check-prefix=LLVM

// FOLD:   arith.constant dense<-4>
// LINALG: linalg.generic
// LLVM:   llvm.func @subfloor_main
func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> {
  %a = subfloor.fill_constant value(-7) : tensor<i32>
  %b = subfloor.fill_constant value(2) : tensor<i32>
  %c = subfloor.floordiv %a, %b : tensor<i32>, tensor<i32> -> tensor<i32>
  %q = subfloor.floordiv %x, %c : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
  return %q : tensor<?xi32>
}
