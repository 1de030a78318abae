// Stock mlir-opt accepts the output, so only upstream dialects are left.
// RUN: subfloor-opt %s --subfloor-to-linalg --verify-diagnostics | mlir-opt \
// RUN:   | FileCheck %s --implicit-check-not=dense

// The check stands outside the bodies (X4), and no operand is copied (D2).
// CHECK-LABEL: @divide(%arg0: tensor<?xi16>, %arg1: tensor<?xi16>) -> tensor<?xi16>
// CHECK: linalg.generic {{.+}} ["reduction"]} ins(%arg1 :
// CHECK: linalg.yield
// CHECK: cf.assert {{.+}}to-linalg.mlir:[[# @LINE + 8]]:8: division by zero
// CHECK: linalg.generic {{.+}} ins(%arg0, %arg1 :
// CHECK: else
// CHECK: linalg.generic
// CHECK: tensor.extract %arg0
// CHECK: tensor.extract %arg1
// CHECK-NOT: linalg.generic
func.func @divide(%a: tensor<?xui16>, %b: tensor<?xui16>) -> tensor<?xui16> {
  %0 = subfloor.floordiv %a, %b : tensor<?xui16>, tensor<?xui16> -> tensor<?xui16>
  return %0 : tensor<?xui16>
}

// A splat of 40 GB is filled only on the path that needs it (F2).
// CHECK-LABEL: @huge_splat
// CHECK-NOT: linalg.fill
// CHECK: scf.if
// CHECK: linalg.fill {{.+}} -> tensor<10000000000xf32>
func.func @huge_splat(%wanted: i1) {
  scf.if %wanted {
    %0 = subfloor.fill_constant value(1.5) : tensor<10000000000xf32>
    func.call @use(%0) : (tensor<10000000000xf32>) -> ()
  }
  return
}
func.func private @use(tensor<10000000000xf32>)

// CHECK-LABEL: @placed
// CHECK: linalg.fill
func.func @placed() -> tensor<4xf32> {
  // expected-warning @+1 {{place(gpu) is dropped}}
  %0 = subfloor.empty place(gpu) : tensor<4xf32>
  return %0 : tensor<4xf32>
}
