// RUN: subfloor-opt %s --inline | FileCheck %s

func.func private @halve(%a: tensor<?xui8>, %n: index) -> tensor<?xui8> {
  %two = subfloor.fill_constant value(2) sizes(%n : index) : tensor<?xui8>
  %q = subfloor.floordiv %a, %two : tensor<?xui8>, tensor<?xui8> -> tensor<?xui8>
  return %q : tensor<?xui8>
}

// CHECK-NOT: @halve
// CHECK-LABEL: @main
// CHECK-NEXT: subfloor.constant dense<[100, 3]> : tensor<2xui8>
// CHECK-NEXT: tensor.cast
// CHECK-NEXT: return
func.func @main() -> tensor<?xui8> {
  %n = arith.constant 2 : index
  %a = subfloor.constant dense<[200, 7]> : tensor<2xui8>
  %erased = tensor.cast %a : tensor<2xui8> to tensor<?xui8>
  %q = call @halve(%erased, %n) : (tensor<?xui8>, index) -> tensor<?xui8>
  return %q : tensor<?xui8>
}
