// DEFINE: %{launches} = subfloor-opt %s --subfloor-stage-input --subfloor-stage-linalg \
// DEFINE:   --subfloor-stage-fusion --subfloor-stage-launch
// RUN: %{launches} --subfloor-clone-for-cpus=triple=x86_64-linux-gnu \
// RUN:   | FileCheck %s --implicit-check-not=subfloor_exec.versions
// RUN: %{launches} --subfloor-clone-for-cpus=triple=aarch64-linux-gnu \
// RUN:   | FileCheck %s --check-prefix=ONE --implicit-check-not=subfloor_exec.versions
// ONE: subfloor_exec.kernel

// The constant is shared by the three bodies of @sum.
// RUN: subfloor-compile %s --triple=x86_64-linux-gnu --emit=llvm \
// RUN:   | FileCheck %s --check-prefix=LLVM --implicit-check-not="[i32 1234567"
// LLVM: constant [4 x i32] [i32 1234567

// RUN: not %{launches} --subfloor-stage-loops="triple=x86_64-linux-gnu cpu=portable" \
// RUN:   --subfloor-stage-expansion --subfloor-stage-llvm="triple=x86_64-linux-gnu cpu=x86-64" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MIXED
// MIXED: is for the CPU "x86-64-v3", which the program is not

// CHECK-DAG: versions [@[[DIVIDE:.+]], @"[[DIVIDE]].x86-64-v3", @"[[DIVIDE]].x86-64-v4", @"[[DIVIDE]].icelake-server", @[[DIVIDE]].znver4]
func.func @divide(%a: tensor<?xf32>, %b: tensor<f32>) -> tensor<?xf32> {
  %0 = subfloor.floordiv %a, %b : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// What does not divide gains nothing from the last two levels.
// CHECK-DAG: versions [@[[NEGATE:kernel[^.]*]], @"[[NEGATE]].x86-64-v3", @"[[NEGATE]].x86-64-v4", @"[[NEGATE]].x86-64-v4", @"[[NEGATE]].x86-64-v4"]
func.func @negate(%a: tensor<?xf32>) -> tensor<?xf32> {
  %0 = arith.negf %a : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// Only this body has a loop of its own.
// CHECK-DAG: versions [@subfloor_sum.body, @"subfloor_sum.body.x86-64-v3",
func.func @sum(%start: tensor<i32>) -> tensor<i32> {
  %terms = arith.constant dense<[1234567, 2, 3, 4]> : tensor<4xi32>
  %0 = linalg.reduce { arith.addi } ins(%terms : tensor<4xi32>) outs(%start : tensor<i32>) dimensions = [0]
  return %0 : tensor<i32>
}

// A caller for AVX2 would pass this vector in another way than the callee takes
// it, so the body gets no versions.
func.func @passes_a_vector(%a: tensor<64xf32>) -> f32 {
  %first = arith.constant 0 : index
  %step = arith.constant 8 : index
  %end = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  %0 = scf.for %i = %first to %end step %step iter_args(%sum = %zero) -> f32 {
    %lanes = vector.transfer_read %a[%i], %zero : tensor<64xf32>, vector<8xf32>
    %next = func.call @add_lanes(%lanes, %sum) : (vector<8xf32>, f32) -> f32
    scf.yield %next : f32
  }
  return %0 : f32
}

func.func private @add_lanes(%lanes: vector<8xf32>, %start: f32) -> f32 attributes {no_inline} {
  %0 = vector.reduction <add>, %lanes, %start : vector<8xf32> into f32
  return %0 : f32
}
