// Frozen, like version-1.mlirbc beside it: every later release must read both.

func.func @dtypes() {
  subfloor.empty dtype(bool) : tensor<i1>
  subfloor.empty dtype(int8) : tensor<si8>
  subfloor.empty dtype(int16) : tensor<i16>
  subfloor.empty dtype(int32) : tensor<i32>
  subfloor.empty dtype(int64) : tensor<i64>
  subfloor.empty dtype(uint8) : tensor<ui8>
  subfloor.empty dtype(uint16) : tensor<i16>
  subfloor.empty dtype(uint32) : tensor<i32>
  subfloor.empty dtype(uint64) : tensor<i64>
  subfloor.empty dtype(float16) : tensor<f16>
  subfloor.empty dtype(bfloat16) : tensor<bf16>
  subfloor.empty dtype(float32) : tensor<f32>
  subfloor.empty dtype(float64) : tensor<f64>
  subfloor.empty dtype(complex64) : tensor<complex<f32>>
  subfloor.empty dtype(complex128) : tensor<complex<f64>>
  return
}

func.func @values(%scalar: f16, %tensor: tensor<1xi64>) {
  subfloor.fill_constant value(18446744073709551615) : tensor<2xui64>
  subfloor.fill_constant value(-1.5) : tensor<2xf32>
  subfloor.fill_constant value(true) : tensor<2xi1>
  subfloor.fill_constant value("(1-infj)") : tensor<2xcomplex<f32>>
  subfloor.fill_constant value(0.1 : f32) : tensor<2xf64>
  subfloor.fill_constant value(-1 : i8) dtype(uint8) : tensor<2xi8>
  subfloor.fill_constant value(dense<true> : tensor<1xi1>) : tensor<2xi8>
  subfloor.fill_constant value(%scalar : f16) : tensor<2xi32>
  subfloor.fill_constant value(%tensor : tensor<1xi64>) : tensor<2xbf16>
  return
}

func.func @shapes(%n: index, %m: tensor<1xi32>, %shape: tensor<2xi64>) {
  subfloor.fill_constant value(%n : index) sizes(%n, %m : index, tensor<1xi32>) place(cpu) : tensor<?x0x?xi32>
  subfloor.fill_constant value(1) shape(%shape : tensor<2xi64>) place(gpu) : tensor<?x3xi32>
  subfloor.empty uninit sizes(%n : index) place(pinned) : tensor<?xf32>
  subfloor.empty shape(%shape : tensor<2xi64>) : tensor<?x?xf32>
  return
}

func.func @division(%a: tensor<?x2xui8>, %b: tensor<2xi8>) {
  %dense = subfloor.constant dense<[200, 7]> : tensor<2xui8>
  %resource = subfloor.constant dense_resource<divisors> : tensor<2xui8>
  subfloor.floordiv %a, %dense : tensor<?x2xui8>, tensor<2xui8> -> tensor<?x2xui8>
  subfloor.floordiv %a, %resource on_zero(error) : tensor<?x2xui8>, tensor<2xui8> -> tensor<?x2xui8>
  subfloor.floordiv %b, %b dtype(uint8) on_zero(zero) : tensor<2xi8>, tensor<2xi8> -> tensor<2xi8>
  return
}

{-# dialect_resources: { builtin: { divisors: "0x01000000FF03" } } #-}
