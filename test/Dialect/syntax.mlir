// RUN: subfloor-opt %s | subfloor-opt | FileCheck %s
// RUN: subfloor-opt %s --mlir-print-op-generic | subfloor-opt | FileCheck %s
// RUN: subfloor-opt %s --emit-bytecode | subfloor-opt | FileCheck %s
// RUN: subfloor-opt %s --mlir-print-op-generic | FileCheck %s --check-prefix=DTYPE

// CHECK-LABEL: @literals
func.func @literals() {
  // CHECK-NEXT: value(1.5) : tensor<2x3xf32>
  subfloor.fill_constant value(1.5) dtype(float32) : tensor<2x3xf32>
  // CHECK-NEXT: value(18446744073709551615) : tensor<ui64>
  subfloor.fill_constant value(18446744073709551615) : tensor<ui64>
  // CHECK-NEXT: value(-9223372036854775808) : tensor<i64>
  subfloor.fill_constant value(-9223372036854775808) : tensor<i64>
  // CHECK-NEXT: value(-1000000000000000000000000000001) : tensor<f32>
  subfloor.fill_constant value(-1000000000000000000000000000001) : tensor<f32>
  // CHECK-NEXT: value(1000.0) : tensor<i32>
  subfloor.fill_constant value(1.0e3) : tensor<i32>
  // CHECK-NEXT: value(1.0e+300) : tensor<f64>
  subfloor.fill_constant value(1.0e300) : tensor<f64>
  // CHECK-NEXT: value(5.0e-324) : tensor<f64>
  subfloor.fill_constant value(4.9e-324) : tensor<f64>
  // CHECK-NEXT: value(-0.0) : tensor<f16>
  subfloor.fill_constant value(-0.0) : tensor<f16>
  // CHECK-NEXT: value(true) : tensor<i1>
  subfloor.fill_constant value(true) : tensor<i1>
  // CHECK-NEXT: value(" -INF ") : tensor<bf16>
  subfloor.fill_constant value(" -INF ") : tensor<bf16>
  // CHECK-NEXT: value("(1-2j)") : tensor<complex<f32>>
  subfloor.fill_constant value("(1-2j)") : tensor<complex<f32>>
  // CHECK-NEXT: value(1.000000e-01 : f32) : tensor<f64>
  subfloor.fill_constant value(0.1 : f32) : tensor<f64>
  // CHECK-NEXT: value(255 : i32) : tensor<ui8>
  subfloor.fill_constant value(0xFF : i32) : tensor<ui8>
  // CHECK-NEXT: value(-1 : i64) dtype(uint64) : tensor<i64>
  subfloor.fill_constant value(-1 : i64) dtype(uint64) : tensor<i64>
  // CHECK-NEXT: value("-inf") : tensor<f32>
  subfloor.fill_constant value(0xFF800000 : f32) : tensor<f32>
  // CHECK-NEXT: value("nan") : tensor<f64>
  subfloor.fill_constant value(0x7FF8000000000000 : f64) : tensor<f64>
  // CHECK-NEXT: value(dense<7> : tensor<1x1xi16>) : tensor<i8>
  subfloor.fill_constant value(dense<7> : tensor<1x1xi16>) : tensor<i8>
  // CHECK-NEXT: value(-7) : tensor<i8>
  subfloor.fill_constant value( - 7 // Not a type: a comment.
    ) : tensor<i8>
  // CHECK-NEXT: value(7 : i16) : tensor<i8>
  subfloor.fill_constant value(7 // The type is on the next line.
    : i16) : tensor<i8>
  return
}

// CHECK-LABEL: @creation
// CHECK-SAME: (%[[N:.*]]: index, %[[W:.*]]: tensor<1xi32>, %[[S:.*]]: tensor<2xi64>, %[[V:.*]]: tensor<1xf64>, %[[R:.*]]: tensor<index>)
func.func @creation(%n: index, %w: tensor<1xi32>, %s: tensor<2xi64>, %v: tensor<1xf64>, %r: tensor<index>) {
  // CHECK-NEXT: fill_constant value(%[[N]] : index) sizes(%[[N]] : index) : tensor<?x4xbf16>
  subfloor.fill_constant value(%n : index) sizes(%n : index) : tensor<?x4xbf16>
  // CHECK-NEXT: fill_constant value(%[[V]] : tensor<1xf64>) shape(%[[S]] : tensor<2xi64>) place(cpu) : tensor<?x?xf32>
  subfloor.fill_constant value(%v : tensor<1xf64>) shape(%s : tensor<2xi64>) place(cpu) : tensor<?x?xf32>
  // CHECK-NEXT: fill_constant value(1) shape(%[[R]] : tensor<index>) dtype(uint8) place(pinned) {note = 1 : i64} : tensor<?xi8>
  subfloor.fill_constant place(pinned) dtype(uint8) shape(%r : tensor<index>) value(1) {note = 1} : tensor<?xi8>
  // CHECK-NEXT: empty shape(%[[S]] : tensor<2xi64>) : tensor<?x3xui8>
  subfloor.empty shape(%s : tensor<2xi64>) dtype(uint8) : tensor<?x3xui8>
  // CHECK-NEXT: empty uninit sizes(%[[N]], %[[W]] : index, tensor<1xi32>) place(gpu) : tensor<?x?xf32>
  subfloor.empty uninit sizes(%n, %w : index, tensor<1xi32>) place(gpu) : tensor<?x?xf32>
  // CHECK-NEXT: empty : tensor<2x0x3xsi16>
  subfloor.empty sizes() : tensor<2x0x3xsi16>
  // CHECK-NEXT: empty : tensor<{{(1x){32}i1}}>
  subfloor.empty : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xi1>
  return
}

// CHECK-LABEL: @division
// CHECK-SAME: (%[[A:.*]]: tensor<?x4xi8>, %[[B:.*]]: tensor<i8>)
func.func @division(%a: tensor<?x4xi8>, %b: tensor<i8>) {
  // CHECK-NEXT: floordiv %[[A]], %[[B]] : tensor<?x4xi8>, tensor<i8> -> tensor<?x4xi8>
  subfloor.floordiv %a, %b dtype(int8) on_zero(error) : tensor<?x4xi8>, tensor<i8> -> tensor<?x4xi8>
  // CHECK-NEXT: floordiv %[[B]], %[[A]] dtype(uint8) on_zero(zero) {note} : tensor<i8>, tensor<?x4xi8> -> tensor<2x?xi8>
  subfloor.floordiv %b, %a on_zero(zero) dtype(uint8) {note} : tensor<i8>, tensor<?x4xi8> -> tensor<2x?xi8>
  // CHECK-NEXT: subfloor.constant dense<[200, 7]> : tensor<2xui8>
  subfloor.constant dense<[200, 7]> : tensor<2xui8>
  return
}

// CHECK-LABEL: @divmod
// CHECK-SAME: (%[[A:.*]]: tensor<?xi8>, %[[N:.*]]: i8, %[[HOLDS:.*]]: i1) -> (tensor<?xi8> {subfloor.dtype = "uint8"})
func.func @divmod(%a: tensor<?xi8>, %n: i8, %holds: i1) -> (tensor<?xi8> {subfloor.dtype = "uint8"}) {
  // CHECK-NEXT: divmod %[[A]], %[[N]] : tensor<?xi8>, i8 -> tensor<?xi8>
  subfloor.divmod %a, %n rounding(floor) broadcast(dynamic) : tensor<?xi8>, i8 -> tensor<?xi8>
  // CHECK-NEXT: divmod %[[N]], %[[A]] rounding(trunc) {note} : i8, tensor<?xi8> -> tensor<4xi8>
  subfloor.divmod %n, %a rounding(trunc) {note} : i8, tensor<?xi8> -> tensor<4xi8>
  // CHECK-NEXT: divmod %[[A]], %[[A]] dtype(uint8) rounding(ceil) on_zero(zero) broadcast(static) :
  subfloor.divmod %a, %a broadcast(static) on_zero(zero) rounding(ceil) dtype(uint8) : tensor<?xi8>, tensor<?xi8> -> tensor<?xi8>
  // CHECK-NEXT: floordiv %[[A]], %[[N]] broadcast(static) : tensor<?xi8>, i8 -> tensor<?xi8>
  subfloor.floordiv %a, %n broadcast(static) : tensor<?xi8>, i8 -> tensor<?xi8>
  // CHECK-NEXT: subfloor.check %[[HOLDS]], shape_mismatch, "detail" {note}
  subfloor.check %holds, shape_mismatch, "detail" {note}
  return %a : tensor<?xi8>
}

// T2: the attribute is there even where the text leaves it out.
// DTYPE-LABEL: "inferred_dtypes"
func.func @inferred_dtypes() {
  // DTYPE-NEXT: dtype<bool>
  subfloor.empty : tensor<i1>
  // DTYPE-NEXT: dtype<int8>
  subfloor.empty : tensor<i8>
  // DTYPE-NEXT: dtype<int16>
  subfloor.empty : tensor<si16>
  // DTYPE-NEXT: dtype<int32>
  subfloor.empty : tensor<i32>
  // DTYPE-NEXT: dtype<int64>
  subfloor.empty : tensor<si64>
  // DTYPE-NEXT: dtype<uint8>
  subfloor.empty : tensor<ui8>
  // DTYPE-NEXT: dtype<uint16>
  subfloor.empty : tensor<ui16>
  // DTYPE-NEXT: dtype<uint32>
  subfloor.empty : tensor<ui32>
  // DTYPE-NEXT: dtype<uint64>
  subfloor.empty : tensor<ui64>
  // DTYPE-NEXT: dtype<float16>
  subfloor.empty : tensor<f16>
  // DTYPE-NEXT: dtype<bfloat16>
  subfloor.empty : tensor<bf16>
  // DTYPE-NEXT: dtype<float32>
  subfloor.empty : tensor<f32>
  // DTYPE-NEXT: dtype<float64>
  subfloor.empty : tensor<f64>
  // DTYPE-NEXT: dtype<complex64>
  subfloor.empty : tensor<complex<f32>>
  // DTYPE-NEXT: dtype<complex128>
  subfloor.empty : tensor<complex<f64>>
  return
}
