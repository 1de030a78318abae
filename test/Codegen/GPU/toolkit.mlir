// REQUIRES: cuda-toolkit
// RUN: subfloor-compile %s --target=cuda --chip=sm_75 --emit=ptx -o %t.ptx
// RUN: FileCheck %s --input-file=%t.ptx --implicit-check-not=.extern
// RUN: ptxas -arch=sm_75 %t.ptx -o %t.cubin
// RUN: subfloor-compile %S/ptx.mlir --target=cuda --chip=sm_90 --emit=ptx -o %t.ptx
// RUN: ptxas -arch=sm_90 --warn-on-spills --warning-as-error %t.ptx -o %t.cubin
// RUN: subfloor-opt %s --subfloor-to-nvvm="chip=sm_100 format=cubin" | FileCheck %s --check-prefix=CUBIN

// CHECK: ex2.approx
// CUBIN: llvm.mlir.global {{.+}}"\7FELF
func.func @main(%a: tensor<?xf32>, %b: tensor<f32>) -> tensor<?xf32> {
  %0 = math.exp %a : tensor<?xf32>
  %1 = subfloor.floordiv %0, %b : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
  %2 = arith.remf %1, %a : tensor<?xf32>
  return %2 : tensor<?xf32>
}
