// The pass needs only the pass plugin, and runs on single functions too.
// REQUIRES: plugin
// UNSUPPORTED: sanitizers
// RUN: mlir-opt %s --load-pass-plugin=%build_dir/lib/SubfloorPlugin.so \
// RUN:   --pass-pipeline='builtin.module(func.func(subfloor-expand-division{cpu=host}))' \
// RUN:   | FileCheck %s --implicit-check-not='{{subfloor|arith.(divsi|remui)}}'

// CHECK-LABEL: @quotient
// CHECK: f{{32|64}}
func.func @quotient(%a: vector<8xi32>, %b: vector<8xi32>) -> vector<8xi32> {
  %q = arith.divsi %a, %b : vector<8xi32>
  return %q : vector<8xi32>
}

// CHECK-LABEL: @remainder
// CHECK: f32
func.func @remainder(%a: vector<8xi16>, %b: vector<8xi16>) -> vector<8xi16> {
  %r = arith.remui %a, %b : vector<8xi16>
  return %r : vector<8xi16>
}
