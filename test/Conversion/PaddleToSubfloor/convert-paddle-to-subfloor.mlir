// RUN: subfloor-opt %s --convert-paddle-to-subfloor --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s
// RUN: not subfloor-opt %s --convert-paddle-to-subfloor=summary --split-input-file 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SUMMARY

// The pass gives what the import gives.
// DEFINE: %{import} = subfloor-translate --import-paddle \
// DEFINE:   %root_dir/test/Integration/Paddle/Inputs/shape_arithmetic.json --input-shape x0=2x3x?
// RUN: %{import} --no-convert | subfloor-opt --convert-paddle-to-subfloor -o %t
// RUN: %{import} | subfloor-opt | diff - %t

// The result's type is derived from the operands, and an unknown op stays.
// CHECK-LABEL: func @divide(
// CHECK-SAME:      %[[X:.*]]: tensor<3xi64>) -> tensor<3xi64>
// CHECK:         %[[FOUR:.*]] = subfloor.fill_constant value(4) : tensor<i64>
// CHECK:         %[[Y:.*]] = "paddle.cumsum"(%[[X]])
// CHECK:         subfloor.floordiv %[[Y]], %[[FOUR]] : tensor<3xi64>, tensor<i64> -> tensor<3xi64>
// SUMMARY:       remark: converted: 2
// SUMMARY:       carried through: 1
// SUMMARY-NEXT:  1 cumsum: no conversion
func.func @divide(%x: tensor<3xi64>) -> tensor<?xi64> {
  %four = "paddle.full"() {dtype = "int64", place = [0, 0, ""], shape = [], value = 4.0 : f64}
    : () -> tensor<i64>
  %y = "paddle.cumsum"(%x) : (tensor<3xi64>) -> tensor<3xi64>
  %q = "paddle.floor_divide"(%y, %four) : (tensor<3xi64>, tensor<i64>) -> tensor<?xi64>
  return %q : tensor<?xi64>
}

// CHECK-LABEL: func @no_paddle_ops(
// CHECK-NEXT:    arith.addi
func.func @no_paddle_ops(%x: i32) {
  %unused = arith.addi %x, %x : i32
  return
}

// -----

func.func @mixed(%x: tensor<3xi64>) -> tensor<?xi64> {
  %q = "paddle.floor_divide"(%x, %x) : (tensor<3xi64>, tensor<3xi64>) -> tensor<?xi64>
  // expected-error @+1 {{stands among Paddle ops}}
  %sum = arith.addi %q, %q : tensor<?xi64>
  return %sum : tensor<?xi64>
}

// -----

// expected-error @+1 {{may not be called}}
func.func @callee(%x: tensor<3xi64>) -> tensor<?xi64> {
  %q = "paddle.floor_divide"(%x, %x) : (tensor<3xi64>, tensor<3xi64>) -> tensor<?xi64>
  return %q : tensor<?xi64>
}

func.func @caller(%x: tensor<3xi64>) -> tensor<?xi64> {
  %q = call @callee(%x) : (tensor<3xi64>) -> tensor<?xi64>
  return %q : tensor<?xi64>
}
