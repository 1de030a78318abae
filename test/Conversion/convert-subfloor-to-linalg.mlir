// RUN: subfloor-opt %s --convert-subfloor-to-linalg --subfloor-strip-signedness \
// RUN:   --verify-diagnostics | FileCheck %s --implicit-check-not=ui8

// CHECK-DAG: #[[IDENTITY:.+]] = affine_map<(d0, d1) -> (d0, d1)>
// CHECK-DAG: #[[COLUMN:.+]] = affine_map<(d0, d1) -> (d0, 0)>

// CHECK-LABEL: @static_broadcast
// CHECK: linalg.generic {indexing_maps = [#[[IDENTITY]], #[[COLUMN]], #[[IDENTITY]]]
// CHECK: %[[DIVISOR:.+]] = subfloor_exec.require {{.+}} division_by_zero
// CHECK: subfloor_exec.divmod floor unsigned %{{.+}}, %[[DIVISOR]] : i8
func.func @static_broadcast(%a: tensor<2x3xui8>, %b: tensor<2x1xui8>) -> tensor<2x3xui8> {
  %0 = subfloor.floordiv %a, %b : tensor<2x3xui8>, tensor<2x1xui8> -> tensor<2x3xui8>
  return %0 : tensor<2x3xui8>
}

// CHECK-LABEL: @run_time_broadcast
// CHECK: subfloor.check {{.+}} shape_mismatch
// CHECK-COUNT-2: subfloor_exec.broadcast
// CHECK-NOT: subfloor_exec.require
func.func @run_time_broadcast(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %0 = subfloor.floordiv %a, %b on_zero(zero) : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @scalar_divisor_needs_no_broadcast
// CHECK-NOT: subfloor_exec.broadcast
// CHECK-NOT: subfloor.check
func.func @scalar_divisor_needs_no_broadcast(%a: tensor<?xf32>, %b: tensor<f32>) -> tensor<?xf32> {
  %0 = subfloor.floordiv %a, %b : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// The operand is read as unsigned although its sign is stripped (V8).
// CHECK-LABEL: @fill_from_scalar
// CHECK: subfloor.check {{.+}} bad_extent, "dimension 0 is negative"
// CHECK: arith.extui
// CHECK: subfloor.check {{.+}} value_does_not_fit, "the uint8 value is outside the range of int8"
// CHECK: linalg.fill
func.func @fill_from_scalar(%v: ui8, %n: index) -> tensor<?xi8> {
  %0 = subfloor.fill_constant value(%v : ui8) sizes(%n : index) : tensor<?xi8>
  return %0 : tensor<?xi8>
}

// CHECK-LABEL: @empty
// CHECK: %[[ZEROS:.+]] = linalg.fill
// CHECK: %[[UNINIT:.+]] = tensor.empty
// CHECK: return %[[ZEROS]], %[[UNINIT]]
func.func @empty() -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = subfloor.empty : tensor<4xf32>
  %1 = subfloor.empty uninit : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @certain_failure
// CHECK: arith.constant dense<[-56, 0]> : tensor<2xi8>
// CHECK: call @certain_failure(%{{.+}}) : (tensor<2xi8>) -> tensor<2xi8>
func.func @certain_failure(%a: tensor<2xui8>) -> tensor<2xui8> {
  %b = subfloor.constant dense<[200, 0]> : tensor<2xui8>
  // expected-warning @+1 {{this op will fail when it runs: division by zero}}
  %0 = subfloor.floordiv %a, %b : tensor<2xui8>, tensor<2xui8> -> tensor<2xui8>
  %1 = call @certain_failure(%0) : (tensor<2xui8>) -> tensor<2xui8>
  return %1 : tensor<2xui8>
}
