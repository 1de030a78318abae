// RUN: subfloor-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{has dtype uint8 but element type 'si8'; change the dtype, or use the element type 'ui8'}}
subfloor.empty dtype(uint8) : tensor<si8>

// -----

// expected-error @below {{has dtype int8 but element type 'ui8'}}
subfloor.empty dtype(int8) : tensor<ui8>

// -----

// expected-error @below {{has dtype uint16 but element type 'i8'}}
subfloor.empty dtype(uint16) : tensor<i8>

// -----

// expected-error @below {{has dtype bool but element type 'i8'}}
subfloor.empty dtype(bool) : tensor<i8>

// -----

// expected-error @below {{has dtype float16 but element type 'bf16'}}
subfloor.fill_constant value(1) dtype(float16) : tensor<bf16>

// -----

// expected-error @below {{has a result of rank 33; the most is 32}}
subfloor.empty : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xi1>

// -----

// expected-error @below {{bad extent: the tensor would have more than 2^63 - 1 bytes}}
subfloor.empty : tensor<2305843009213693952xf32>

// -----

// expected-error @below {{bad extent: the tensor would have more than 2^63 - 1 bytes}}
subfloor.empty : tensor<0x4294967296x4294967296xi8>

// -----

// expected-error @below {{has 0 sizes but 1 dynamic dimensions; give one size for each '?'}}
subfloor.empty : tensor<?xf32>

// -----

func.func @f(%n: index) {
  // expected-error @below {{has 1 sizes but 0 dynamic dimensions}}
  subfloor.empty sizes(%n : index) : tensor<4xf32>
  return
}

// -----

func.func @f(%n: i16) {
  // expected-error @below {{has a size of type 'i16'; use index, i32, i64, or a tensor of one such element}}
  subfloor.empty sizes(%n : i16) : tensor<?xf32>
  return
}

// -----

func.func @f(%n: ui32) {
  // expected-error @below {{has a size of type 'ui32'; use index, i32, i64, or a tensor of one such element}}
  subfloor.empty sizes(%n : ui32) : tensor<?xf32>
  return
}

// -----

func.func @f(%n: tensor<2xi32>) {
  // expected-error @below {{has a size of type 'tensor<2xi32>'; use index, i32, i64, or a tensor of one such element}}
  subfloor.empty sizes(%n : tensor<2xi32>) : tensor<?xf32>
  return
}

// -----

func.func @f(%n: tensor<*xi32>) {
  // expected-error @below {{has a size of type 'tensor<*xi32>'; use index, i32, i64, or a tensor of one such element}}
  subfloor.empty sizes(%n : tensor<*xi32>) : tensor<?xf32>
  return
}

// -----

func.func @f(%n: vector<1xi32>) {
  // expected-error @below {{has a size of type 'vector<1xi32>'; use index, i32, i64, or a tensor of one such element}}
  subfloor.empty sizes(%n : vector<1xi32>) : tensor<?xf32>
  return
}

// -----

func.func @f(%n: index, %s: tensor<1xi32>) {
  // expected-error @below {{has both sizes and shape; keep one of them}}
  subfloor.empty sizes(%n : index) shape(%s : tensor<1xi32>) : tensor<?xf32>
  return
}

// -----

func.func @f(%s: index) {
  // expected-error @below {{has a shape of type 'index'; use a tensor of index, i32 or i64 with rank 0 or 1}}
  subfloor.empty shape(%s : index) : tensor<?xf32>
  return
}

// -----

func.func @f(%s: tensor<1xf32>) {
  // expected-error @below {{has a shape of type 'tensor<1xf32>'; use a tensor of index, i32 or i64 with rank 0 or 1}}
  subfloor.empty shape(%s : tensor<1xf32>) : tensor<?xf32>
  return
}

// -----

func.func @f(%s: tensor<1x1xi32>) {
  // expected-error @below {{has a shape of type 'tensor<1x1xi32>'; use a tensor of index, i32 or i64 with rank 0 or 1}}
  subfloor.empty shape(%s : tensor<1x1xi32>) : tensor<?xf32>
  return
}

// -----

func.func @f(%s: tensor<3xi32>) {
  // expected-error @below {{has a shape of 3 entries but a result of rank 2; give one entry for each dimension}}
  subfloor.empty shape(%s : tensor<3xi32>) : tensor<?x?xf32>
  return
}

// -----

func.func @f(%s: tensor<i32>) {
  // expected-error @below {{has a shape of 1 entries but a result of rank 0}}
  subfloor.empty shape(%s : tensor<i32>) : tensor<f32>
  return
}

// -----

// expected-error @below {{needs one value: either a literal or an operand}}
subfloor.fill_constant : tensor<f32>

// -----

func.func @f(%v: f32) {
  // expected-error @below {{needs one value: either a literal or an operand}}
  subfloor.fill_constant value(%v : f32) {staticValue = 1.0} : tensor<f32>
  return
}

// -----

func.func @f(%v: i7) {
  // expected-error @below {{has a value of type 'i7'; use index or one of the fifteen dtypes}}
  subfloor.fill_constant value(%v : i7) : tensor<f32>
  return
}

// -----

func.func @f(%v: f80) {
  // expected-error @below {{has a value of type 'f80'; use index or one of the fifteen dtypes}}
  subfloor.fill_constant value(%v : f80) : tensor<f32>
  return
}

// -----

func.func @f(%v: tensor<2xf32>) {
  // expected-error @below {{has a value of type 'tensor<2xf32>'; use index or one of the fifteen dtypes}}
  subfloor.fill_constant value(%v : tensor<2xf32>) : tensor<f32>
  return
}

// -----

func.func @f(%v: tensor<0xf32>) {
  // expected-error @below {{has a value of type 'tensor<0xf32>'; use index or one of the fifteen dtypes}}
  subfloor.fill_constant value(%v : tensor<0xf32>) : tensor<f32>
  return
}

// -----

func.func @f(%v: memref<1xf32>) {
  // expected-error @below {{has a value of type 'memref<1xf32>'; use index or one of the fifteen dtypes}}
  subfloor.fill_constant value(%v : memref<1xf32>) : tensor<f32>
  return
}

// -----

// expected-error @below {{value does not fit: -1 is outside the range of uint8}}
subfloor.fill_constant value(-1) : tensor<ui8>

// -----

// expected-error @below {{value does not fit: -1 is outside the range of uint64}}
subfloor.fill_constant value(-1) dtype(uint64) : tensor<i64>

// -----

// expected-error @below {{value does not fit: -1 is outside the range of uint8}}
subfloor.fill_constant value(-1 : i16) dtype(uint8) : tensor<i8>

// -----

// expected-error @below {{value does not fit: -1 is outside the range of uint8}}
subfloor.fill_constant value(255 : i8) : tensor<ui8>

// -----

// expected-error @below {{value does not fit: 300 is outside the range of int8}}
subfloor.fill_constant value(300) : tensor<0xi8>

// -----

// expected-error @below {{18446744073709551615 is outside the range of int64}}
subfloor.fill_constant value(18446744073709551615) : tensor<i64>

// -----

// expected-error @below {{128.0 is outside the range of int8}}
subfloor.fill_constant value(128.0) : tensor<i8>

// -----

// expected-error @below {{nan is outside the range of int32}}
subfloor.fill_constant value("nan") : tensor<i32>

// -----

// expected-error @below {{(1+2j) has an imaginary part, which float32 cannot hold}}
subfloor.fill_constant value("(1+2j)") : tensor<f32>

// -----

// expected-error @below {{"" is not a number}}
subfloor.fill_constant value("") : tensor<f32>

// -----

// expected-error @below {{"1,5" is not a number}}
subfloor.fill_constant value("1,5") : tensor<f32>

// -----

// expected-error @below {{expected a number of one of the fifteen dtypes, a string, or a constant tensor of one element}}
subfloor.fill_constant value(1.0 : f128) : tensor<f32>

// -----

// expected-error @below {{expected a number of one of the fifteen dtypes}}
subfloor.fill_constant value(dense<1> : tensor<2xi32>) : tensor<f32>

// -----

func.func @f(%a: tensor<i1>, %b: tensor<i1>) {
  // expected-error @below {{cannot divide bool; convert to an integer or float dtype first}}
  subfloor.floordiv %a, %b : tensor<i1>, tensor<i1> -> tensor<i1>
  return
}

// -----

func.func @f(%a: tensor<complex<f32>>, %b: tensor<complex<f32>>) {
  // expected-error @below {{cannot divide complex64}}
  subfloor.floordiv %a, %b : tensor<complex<f32>>, tensor<complex<f32>> -> tensor<complex<f32>>
  return
}

// -----

func.func @f(%a: tensor<i8>, %b: tensor<ui8>) {
  // expected-error @below {{has an operand of type 'tensor<ui8>' but a result of type 'tensor<i8>'; give all three the same element type}}
  subfloor.floordiv %a, %b : tensor<i8>, tensor<ui8> -> tensor<i8>
  return
}

// -----

func.func @f(%a: tensor<f32>, %b: tensor<f32>) {
  // expected-error @below {{has an operand of type 'tensor<f32>' but a result of type 'tensor<f64>'}}
  subfloor.floordiv %a, %b : tensor<f32>, tensor<f32> -> tensor<f64>
  return
}

// -----

func.func @f(%a: tensor<i32>, %b: tensor<i32>) {
  // expected-error @below {{has dtype float32 but element type 'i32'}}
  subfloor.floordiv %a, %b dtype(float32) : tensor<i32>, tensor<i32> -> tensor<i32>
  return
}

// -----

func.func @f(%a: tensor<*xi32>, %b: tensor<i32>) {
  // expected-error @below {{operand #0 must be ranked tensor}}
  subfloor.floordiv %a, %b : tensor<*xi32>, tensor<i32> -> tensor<i32>
  return
}

// -----

func.func @f(%a: tensor<?x3xi32>, %b: tensor<2xi32>) {
  // expected-error @below {{shape mismatch: [?, 3] and [2] do not broadcast; counted from the right, extents must be equal or 1}}
  subfloor.floordiv %a, %b : tensor<?x3xi32>, tensor<2xi32> -> tensor<?x3xi32>
  return
}

// -----

func.func @f(%a: tensor<0xi32>, %b: tensor<2xi32>) {
  // expected-error @below {{shape mismatch: [0] and [2] do not broadcast}}
  subfloor.floordiv %a, %b : tensor<0xi32>, tensor<2xi32> -> tensor<0xi32>
  return
}

// -----

func.func @f(%a: tensor<0xi32>, %b: tensor<1xi32>) {
  // expected-error @below {{shape mismatch: the operands broadcast to [0], but the result type has [1]}}
  subfloor.floordiv %a, %b : tensor<0xi32>, tensor<1xi32> -> tensor<1xi32>
  return
}

// -----

func.func @f(%a: tensor<2x3xi32>, %b: tensor<3xi32>) {
  // expected-error @below {{shape mismatch: the operands broadcast to [2, 3], but the result type has [3]}}
  subfloor.floordiv %a, %b : tensor<2x3xi32>, tensor<3xi32> -> tensor<3xi32>
  return
}

// -----

func.func @f(%a: tensor<4294967296x1xi8>, %b: tensor<4294967296xi8>) {
  // expected-error @below {{bad extent: the tensor would have more than 2^63 - 1 bytes}}
  subfloor.floordiv %a, %b : tensor<4294967296x1xi8>, tensor<4294967296xi8> -> tensor<4294967296x4294967296xi8>
  return
}

// -----

// expected-error @below {{failed to verify that all of {value, result} have same type}}
"subfloor.constant"() <{value = dense<1> : tensor<2xui8>}> : () -> tensor<3xui8>

// -----

func.func @f(%a: i32) {
  // expected-error @below {{one operand must be a ranked tensor}}
  // expected-error @below {{failed to infer returned types}}
  subfloor.divmod %a, %a : i32, i32 -> tensor<i32>
  return
}

// -----

func.func @f(%a: tensor<2xi32>, %b: i64) {
  // expected-error @below {{has an operand of type 'i64' but a result of type 'tensor<2xi32>'}}
  subfloor.divmod %a, %b : tensor<2xi32>, i64 -> tensor<2xi32>
  return
}

// -----

func.func @f(%a: tensor<2xi64>, %b: index) {
  // expected-error @below {{operand #1 must be ranked tensor of any type values or integer or floating-point}}
  subfloor.floordiv %a, %b : tensor<2xi64>, index -> tensor<2xi64>
  return
}

// -----

func.func @f(%a: tensor<2xi1>) {
  // expected-error @below {{cannot divide bool}}
  subfloor.divmod %a, %a : tensor<2xi1>, tensor<2xi1> -> tensor<2xi1>
  return
}

// -----

func.func @f(%a: tensor<2xi8>, %b: tensor<3xi8>) {
  // expected-error @below {{shape mismatch: [2] and [3] do not broadcast}}
  subfloor.divmod %a, %b broadcast(static) : tensor<2xi8>, tensor<3xi8> -> tensor<?xi8>
  return
}

// -----

func.func @f(%a: tensor<2xi8>) {
  // expected-error @below {{all of {quotient, remainder} have same type}}
  "subfloor.divmod"(%a, %a) <{dtype = #subfloor.dtype<int8>}> : (tensor<2xi8>, tensor<2xi8>) -> (tensor<2xi8>, tensor<?xi8>)
  return
}

// -----

// expected-error @below {{needs the name of a dtype as "subfloor.dtype"}}
func.func private @f() -> (tensor<i8> {subfloor.dtype = "byte"})

// -----

// expected-error @below {{has a result of type 'tensor<i8>', which cannot hold "uint16"}}
func.func private @f() -> (tensor<i8> {subfloor.dtype = "uint16"})

// -----

// expected-error @below {{has the unknown attribute "subfloor.sign"}}
func.func private @f() -> (tensor<i8> {subfloor.sign = "uint8"})
