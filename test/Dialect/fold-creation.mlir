// RUN: subfloor-opt %s --canonicalize --split-input-file | FileCheck %s

// CHECK-LABEL: @constant_ops
// CHECK-DAG: arith.constant dense<1.500000e+00> : tensor<2x3xf32>
// CHECK-DAG: subfloor.constant dense<200> : tensor<2xui8>
// CHECK-DAG: subfloor.constant dense<-3> : tensor<si16>
// CHECK-DAG: arith.constant dense<-56> : tensor<2xi8>
// CHECK-DAG: arith.constant dense<true> : tensor<9xi1>
// CHECK-DAG: arith.constant dense<(1.000000e+00,-2.000000e+00)> : tensor<2xcomplex<f64>>
// CHECK-DAG: arith.constant dense<> : tensor<2x0x3xf32>
// CHECK-NEXT: return
func.func @constant_ops() -> (tensor<2x3xf32>, tensor<2xui8>, tensor<si16>, tensor<2xi8>, tensor<9xi1>, tensor<2xcomplex<f64>>, tensor<2x0x3xf32>) {
  %0 = subfloor.fill_constant value(1.5) : tensor<2x3xf32>
  %1 = subfloor.fill_constant value(200) : tensor<2xui8>
  %2 = subfloor.fill_constant value(-3.9) : tensor<si16>
  %3 = subfloor.fill_constant value(200) dtype(uint8) : tensor<2xi8>
  %4 = subfloor.fill_constant value("nan") : tensor<9xi1>
  %5 = subfloor.fill_constant value("(1-2j)") : tensor<2xcomplex<f64>>
  %6 = subfloor.fill_constant value(4) : tensor<2x0x3xf32>
  return %0, %1, %2, %3, %4, %5, %6 : tensor<2x3xf32>, tensor<2xui8>, tensor<si16>, tensor<2xi8>, tensor<9xi1>, tensor<2xcomplex<f64>>, tensor<2x0x3xf32>
}

// E1, E2
// CHECK-LABEL: @empty
// CHECK-NEXT: %[[ZEROS:.*]] = arith.constant dense<0.000000e+00> : tensor<4xf16>
// CHECK-NEXT: %[[UNINIT:.*]] = subfloor.empty uninit : tensor<4xf16>
// CHECK-NEXT: return %[[ZEROS]], %[[UNINIT]]
func.func @empty() -> (tensor<4xf16>, tensor<4xf16>) {
  %0 = subfloor.empty : tensor<4xf16>
  %1 = subfloor.empty uninit : tensor<4xf16>
  return %0, %1 : tensor<4xf16>, tensor<4xf16>
}

// F2
// CHECK-LABEL: @forty_gigabytes
// CHECK-NEXT: arith.constant dense<-4> : tensor<100000x100000xi32>
// CHECK-NEXT: return
func.func @forty_gigabytes() -> tensor<100000x100000xi32> {
  %a = subfloor.fill_constant value(-7) : tensor<100000x100000xi32>
  %b = subfloor.fill_constant value(2) : tensor<100000xi32>
  %q = subfloor.floordiv %a, %b : tensor<100000x100000xi32>, tensor<100000xi32> -> tensor<100000x100000xi32>
  return %q : tensor<100000x100000xi32>
}

// F3
// CHECK-LABEL: @constant_sizes
// CHECK-SAME: (%[[N:.*]]: index)
// CHECK-NEXT: %[[EMPTY:.*]] = subfloor.empty sizes(%[[N]] : index) : tensor<2x5x?x3xf32>
// CHECK-NEXT: tensor.cast %[[EMPTY]] : tensor<2x5x?x3xf32> to tensor<?x5x?x?xf32>
func.func @constant_sizes(%n: index) -> tensor<?x5x?x?xf32> {
  %two = arith.constant 2 : i32
  %three = arith.constant dense<3> : tensor<1x1xi64>
  %0 = subfloor.empty sizes(%two, %n, %three : i32, index, tensor<1x1xi64>) : tensor<?x5x?x?xf32>
  return %0 : tensor<?x5x?x?xf32>
}

// CHECK-LABEL: @constant_shapes
// CHECK-DAG: arith.constant dense<7> : tensor<2x3xi8>
// CHECK-DAG: arith.constant dense<0> : tensor<5xi8>
// CHECK-DAG: arith.constant dense<0> : tensor<i8>
// CHECK-NOT: subfloor
func.func @constant_shapes() -> (tensor<?x3xi8>, tensor<?xi8>, tensor<i8>) {
  %entries = arith.constant dense<[2, 3]> : tensor<2xindex>
  %erased = tensor.cast %entries : tensor<2xindex> to tensor<?xindex>
  %0 = subfloor.fill_constant value(7) shape(%erased : tensor<?xindex>) : tensor<?x3xi8>
  %length = arith.constant dense<5> : tensor<i32>
  %1 = subfloor.empty shape(%length : tensor<i32>) : tensor<?xi8>
  %none = arith.constant dense<> : tensor<0xi64>
  %2 = subfloor.empty shape(%none : tensor<0xi64>) : tensor<i8>
  return %0, %1, %2 : tensor<?x3xi8>, tensor<?xi8>, tensor<i8>
}

// CHECK-LABEL: @shape_from_elements
// CHECK-SAME: (%[[N:.*]]: i64)
// CHECK: subfloor.empty sizes(%[[N]] : i64) : tensor<?x4xf32>
// The first entry has yet to be checked against the 3.
// CHECK: subfloor.empty shape({{.*}}) : tensor<3x?xf32>
func.func @shape_from_elements(%n: i64) -> (tensor<?x?xf32>, tensor<3x?xf32>) {
  %four = arith.constant 4 : i64
  %s = tensor.from_elements %n, %four : tensor<2xi64>
  %0 = subfloor.empty shape(%s : tensor<2xi64>) : tensor<?x?xf32>
  %1 = subfloor.empty shape(%s : tensor<2xi64>) : tensor<3x?xf32>
  return %0, %1 : tensor<?x?xf32>, tensor<3x?xf32>
}

// CHECK-LABEL: @constant_values
// CHECK-NEXT: value(0.10000000149011612) sizes
// CHECK-NEXT: value("(1.5-0j)") sizes
// V8: a value of the result's element type is taken as it is; another is signed.
// CHECK-NEXT: value(255) sizes({{.*}}) dtype(uint8)
// CHECK-NEXT: value(-1) sizes({{.*}}) : tensor<?xf64>
func.func @constant_values(%n: index) -> (tensor<?xf64>, tensor<?xf64>, tensor<?xi8>, tensor<?xf64>) {
  %tenth = arith.constant dense<0.1> : tensor<1xf32>
  %complex = complex.constant [1.5 : f32, -0.0 : f32] : complex<f32>
  %byte = arith.constant -1 : i8
  %0 = subfloor.fill_constant value(%tenth : tensor<1xf32>) sizes(%n : index) : tensor<?xf64>
  %1 = subfloor.fill_constant value(%complex : complex<f32>) sizes(%n : index) : tensor<?xf64>
  %2 = subfloor.fill_constant value(%byte : i8) sizes(%n : index) dtype(uint8) : tensor<?xi8>
  %3 = subfloor.fill_constant value(%byte : i8) sizes(%n : index) : tensor<?xf64>
  return %0, %1, %2, %3 : tensor<?xf64>, tensor<?xf64>, tensor<?xi8>, tensor<?xf64>
}

// F4
// CHECK-LABEL: @failing_ops_stay
// CHECK: subfloor.fill_constant value(%{{.*}} : i32) : tensor<2xi8>
// CHECK: subfloor.empty sizes(%{{.*}} : index) : tensor<0x?xi8>
// CHECK: subfloor.empty sizes(%{{.*}} : i64) : tensor<?xi8>
// CHECK: subfloor.empty sizes(%{{.*}} : index, index) : tensor<0x?x?xi8>
// CHECK: subfloor.empty shape(%{{.*}} : tensor<2xi32>) : tensor<2x4xi8>
// CHECK: subfloor.empty shape(%{{.*}} : tensor<?xi32>) : tensor<?xi8>
// CHECK: subfloor.fill_constant value(%{{.*}} : tensor<?xi32>) : tensor<2xi8>
func.func @failing_ops_stay() -> (tensor<2xi8>, tensor<0x?xi8>, tensor<?xi8>, tensor<0x?x?xi8>, tensor<2x4xi8>, tensor<?xi8>, tensor<2xi8>) {
  %big = arith.constant 300 : i32
  %0 = subfloor.fill_constant value(%big : i32) : tensor<2xi8>
  %negative = arith.constant -1 : index
  %1 = subfloor.empty sizes(%negative : index) : tensor<0x?xi8>
  // MLIR's own marker for `?`.
  %marker = arith.constant -9223372036854775808 : i64
  %2 = subfloor.empty sizes(%marker : i64) : tensor<?xi8>
  %huge = arith.constant 4294967296 : index
  %3 = subfloor.empty sizes(%huge, %huge : index, index) : tensor<0x?x?xi8>
  %pair = arith.constant dense<[2, 3]> : tensor<2xi32>
  %4 = subfloor.empty shape(%pair : tensor<2xi32>) : tensor<2x4xi8>
  %erased = tensor.cast %pair : tensor<2xi32> to tensor<?xi32>
  %5 = subfloor.empty shape(%erased : tensor<?xi32>) : tensor<?xi8>
  %6 = subfloor.fill_constant value(%erased : tensor<?xi32>) : tensor<2xi8>
  return %0, %1, %2, %3, %4, %5, %6 : tensor<2xi8>, tensor<0x?xi8>, tensor<?xi8>, tensor<0x?x?xi8>, tensor<2x4xi8>, tensor<?xi8>, tensor<2xi8>
}

// CHECK-LABEL: @unused_op_goes
// CHECK-NEXT: return
func.func @unused_op_goes(%n: index) {
  %0 = subfloor.empty sizes(%n : index) : tensor<?xi8>
  return
}

// -----

// CHECK-LABEL: @resources
// CHECK: arith.constant dense<2.000000e+00> : tensor<2x3xf32>
// CHECK: subfloor.empty shape(%{{.*}} : tensor<2xi32>) : tensor<?x?xf32>
// CHECK: subfloor.fill_constant value(%{{.*}} : tensor<1xi16>) : tensor<2xf32>
func.func @resources() -> (tensor<?x?xf32>, tensor<?x?xf32>, tensor<2xf32>) {
  %shape = arith.constant dense_resource<shape> : tensor<2xi32>
  %value = arith.constant dense_resource<value> : tensor<1xi16>
  %0 = subfloor.fill_constant value(%value : tensor<1xi16>) shape(%shape : tensor<2xi32>) : tensor<?x?xf32>
  %elided = arith.constant dense_resource<__elided__> : tensor<2xi32>
  %1 = subfloor.empty shape(%elided : tensor<2xi32>) : tensor<?x?xf32>
  %long = arith.constant dense_resource<shape> : tensor<1xi16>
  %2 = subfloor.fill_constant value(%long : tensor<1xi16>) : tensor<2xf32>
  return %0, %1, %2 : tensor<?x?xf32>, tensor<?x?xf32>, tensor<2xf32>
}

{-# dialect_resources: { builtin: {
  shape: "0x040000000200000003000000",
  value: "0x020000000200"
} } #-}
