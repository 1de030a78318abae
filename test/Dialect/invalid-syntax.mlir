// RUN: subfloor-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{a hexadecimal value needs a type, as in 0x10 : i32}}
subfloor.fill_constant value(0x10) : tensor<i32>

// -----

// expected-error @below {{1e3 is no MLIR number; put it in quotes}}
subfloor.fill_constant value(1e3) : tensor<i32>

// -----

// expected-error @below {{-inf is no MLIR number; put it in quotes}}
subfloor.fill_constant value(-inf) : tensor<f32>

// -----

// expected-error @below {{NaN is no MLIR number; put it in quotes}}
subfloor.fill_constant value(NaN) : tensor<f32>

// -----

// expected-error @below {{+1 is no MLIR number; put it in quotes}}
subfloor.fill_constant value(+1) : tensor<f32>

// -----

// expected-error @below {{expected attribute value}}
subfloor.fill_constant value() : tensor<f32>

// -----

// expected-error @below {{has no clause 'uninit'; use value, sizes, shape, dtype, place}}
subfloor.fill_constant value(1) uninit : tensor<f32>

// -----

// expected-error @below {{has no clause 'value'; use uninit, sizes, shape, dtype, place}}
subfloor.empty value(1) : tensor<f32>

// -----

func.func @f(%a: tensor<i8>) {
  // expected-error @below {{has no clause 'place'; use dtype, on_zero}}
  subfloor.floordiv %a, %a place(cpu) : tensor<i8>, tensor<i8> -> tensor<i8>
  return
}

// -----

// expected-error @below {{has 'value' twice; keep one}}
subfloor.fill_constant value(1) value(2) : tensor<f32>

// -----

// expected-error @below {{has element type 'i7', which is no dtype}}
subfloor.empty : tensor<i7>

// -----

// expected-error @below {{has element type 'index', which is no dtype}}
subfloor.empty : tensor<index>

// -----

// expected-error @below {{has element type 'ui1', which is no dtype}}
subfloor.empty : tensor<ui1>

// -----

// expected-error @below {{has element type 'complex<f16>', which is no dtype}}
subfloor.empty : tensor<complex<f16>>

// -----

// expected-error @below {{invalid kind of type specified}}
subfloor.empty : tensor<*xf32>

// -----

// expected-error @below {{expected one of [bool, int8,}}
subfloor.empty dtype(float) : tensor<f32>

// -----

// expected-error @below {{expected one of [cpu, gpu, pinned]}}
subfloor.empty place(cuda) : tensor<f32>

// -----

func.func @f(%a: tensor<i8>) {
  // expected-error @below {{expected one of [error, zero]}}
  subfloor.floordiv %a, %a on_zero(nan) : tensor<i8>, tensor<i8> -> tensor<i8>
  return
}

// -----

func.func @f(%a: tensor<i8>) {
  // expected-error @below {{expected 2 operands}}
  subfloor.floordiv %a : tensor<i8> -> tensor<i8>
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @below {{number of operands and types do not match}}
  subfloor.empty sizes(%n, %n : index) : tensor<?x?xf32>
  return
}

// -----

func.func @f(%s: tensor<1xi32>) {
  // expected-error @below {{expected 1 operands}}
  subfloor.empty shape(%s, %s : tensor<1xi32>, tensor<1xi32>) : tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<i8>) {
  // expected-error @below {{expected one of [floor, trunc, ceil]}}
  subfloor.divmod %a, %a rounding(nearest) : tensor<i8>, tensor<i8> -> tensor<i8>
  return
}

// -----

func.func @f(%a: tensor<i8>) {
  // expected-error @below {{has no clause 'rounding'; use dtype, on_zero, broadcast}}
  subfloor.floordiv %a, %a rounding(ceil) : tensor<i8>, tensor<i8> -> tensor<i8>
  return
}

// -----

func.func @f(%a: tensor<i8>) {
  // expected-error @below {{expected one of [dynamic, static]}}
  subfloor.divmod %a, %a broadcast(none) : tensor<i8>, tensor<i8> -> tensor<i8>
  return
}

// -----

func.func @f(%holds: i1) {
  // expected-error @below {{expected one of [division_by_zero, shape_mismatch,}}
  subfloor.check %holds, bad_luck, "detail"
  return
}
