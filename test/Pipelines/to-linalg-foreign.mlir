// Unsigned values meet another dialect and a declared function, and the whole
// still lowers with stock passes (X5).
// RUN: subfloor-opt %s --subfloor-to-linalg -o %t
// RUN: FileCheck %s --check-prefix=EXIT < %t
// RUN: mlir-opt %t --pass-pipeline='builtin.module(func.func(tosa-to-linalg), reconcile-unrealized-casts)' \
// RUN:   | mlir-opt --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops \
// RUN:       --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | mlir-runner --entry-point-result=void --shared-libs=%llvm_lib_dir/libmlir_runner_utils.so \
// RUN:   | FileCheck %s

// EXIT: func.func private @printMemrefI32(tensor<*xui32>)
func.func private @printMemrefI32(tensor<*xui32>)
func.func private @printMemrefF32(tensor<*xf32>)

// CHECK: [200, 127]
// CHECK: [7, 9]
func.func @show(%a: tensor<2xui8>, %b: tensor<2xui8>, %c: tensor<2xui32>) {
  %q = subfloor.floordiv %a, %b : tensor<2xui8>, tensor<2xui8> -> tensor<2xui8>
  %f = tosa.cast %q : (tensor<2xui8>) -> tensor<2xf32>
  %floats = tensor.cast %f : tensor<2xf32> to tensor<*xf32>
  call @printMemrefF32(%floats) : (tensor<*xf32>) -> ()
  %words = tensor.cast %c : tensor<2xui32> to tensor<*xui32>
  call @printMemrefI32(%words) : (tensor<*xui32>) -> ()
  return
}

func.func @main() {
  %a = subfloor.constant dense<[200, 255]> : tensor<2xui8>
  %b = subfloor.constant dense<[1, 2]> : tensor<2xui8>
  %c = subfloor.constant dense<[7, 9]> : tensor<2xui32>
  call @show(%a, %b, %c) : (tensor<2xui8>, tensor<2xui8>, tensor<2xui32>) -> ()
  return
}
