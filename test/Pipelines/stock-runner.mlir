// RUN: subfloor-opt %s --subfloor-to-linalg \
// RUN:   | mlir-opt --one-shot-bufferize=bufferize-function-boundaries \
// RUN:       --convert-linalg-to-loops --convert-scf-to-cf --convert-to-llvm \
// RUN:       --reconcile-unrealized-casts \
// RUN:   | mlir-runner --entry-point-result=void \
// RUN:       --shared-libs=%llvm_lib_dir/libmlir_runner_utils.so \
// RUN:   | FileCheck %s

func.func private @printMemrefI32(tensor<*xi32>)

func.func @divide_either(%first: i1, %a: tensor<?xi32>, %b: tensor<?xi32>) {
  %dividend = arith.select %first, %a, %b : tensor<?xi32>
  %0 = subfloor.floordiv %dividend, %b : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  %1 = tensor.cast %0 : tensor<?xi32> to tensor<*xi32>
  call @printMemrefI32(%1) : (tensor<*xi32>) -> ()
  return
}

// CHECK: [-4, 3, 0]
// CHECK: [1]
func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  %one = arith.constant 1 : index
  %values = arith.constant dense<[7, -7, 0]> : tensor<3xi32>
  %a = tensor.cast %values : tensor<3xi32> to tensor<?xi32>
  %b = subfloor.fill_constant value(-2) sizes(%one : index) : tensor<?xi32>
  call @divide_either(%true, %a, %b) : (i1, tensor<?xi32>, tensor<?xi32>) -> ()
  call @divide_either(%false, %a, %b) : (i1, tensor<?xi32>, tensor<?xi32>) -> ()
  return
}
