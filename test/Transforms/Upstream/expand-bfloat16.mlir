// RUN: subfloor-opt %s --subfloor-expand-bfloat16 | FileCheck %s --implicit-check-not="{{(truncf|tofp).*bf16}}"

// CHECK-LABEL: @widen
// CHECK: arith.bitcast %arg0 : vector<4xbf16> to vector<4xi16>
// CHECK: arith.shli
// CHECK: arith.bitcast {{.+}} to vector<4xf32>
func.func @widen(%x: vector<4xbf16>) -> vector<4xf32> {
  %0 = arith.extf %x : vector<4xbf16> to vector<4xf32>
  return %0 : vector<4xf32>
}

// CHECK-LABEL: @round
// CHECK-COUNT-3: arith.bitcast {{.+}} : i16 to bf16
func.func @round(%x: f32, %y: f64, %n: i64) -> (bf16, bf16, bf16) {
  %0 = arith.truncf %x : f32 to bf16
  %1 = arith.truncf %y : f64 to bf16
  %2 = arith.sitofp %n : i64 to bf16
  return %0, %1, %2 : bf16, bf16, bf16
}

// CHECK-LABEL: @float16
// CHECK-NEXT: arith.truncf %arg0 : f32 to f16
func.func @float16(%x: f32) -> f16 {
  %0 = arith.truncf %x : f32 to f16
  return %0 : f16
}

// CHECK-LABEL: @float64_on_cpu
// CHECK: arith.truncf {{.+}} : vector<4xf32> to vector<4xf16>
func.func @float64_on_cpu(%x: vector<4xf64>) -> vector<4xf16> {
  %0 = arith.truncf %x : vector<4xf64> to vector<4xf16>
  return %0 : vector<4xf16>
}

gpu.module @device {
  // CHECK-LABEL: @float64_on_gpu
  // CHECK-NEXT: arith.truncf %arg0 : vector<4xf64> to vector<4xf16>
  gpu.func @float64_on_gpu(%x: vector<4xf64>) -> vector<4xf16> {
    %0 = arith.truncf %x : vector<4xf64> to vector<4xf16>
    gpu.return %0 : vector<4xf16>
  }
}
