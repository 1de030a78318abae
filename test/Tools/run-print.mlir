// RUN: subfloor-run %s | FileCheck %s --match-full-lines

// The floats are as NumPy's repr gives them.
// CHECK:      bool[2] = [true, false]
// CHECK-NEXT: int8[2, 2] =
// CHECK-NEXT: {{\[\[}}-128, 127],
// CHECK-NEXT:  [0, -1]]
// CHECK-NEXT: uint64[] = 18446744073709551615
// CHECK-NEXT: float16[3] = [0.1, 65500.0, 6e-08]
// CHECK-NEXT: bfloat16[2] = [0.1, -inf]
// CHECK-NEXT: float32[3] = [0.1, -0.0, nan]
// CHECK-NEXT: float64[3] = [0.30000000000000004, 1e+16, 100.0]
// CHECK-NEXT: complex64[] = (1.5-2.0j)
// CHECK-NEXT: int32[2, 0] = []
// CHECK-NEXT: int32[1001] = [7, 7, 7, ..., 7, 7, 7]
func.func @main() -> (tensor<2xi1>, tensor<2x2xi8>, tensor<ui64>, tensor<3xf16>,
                      tensor<2xbf16>, tensor<3xf32>, tensor<3xf64>,
                      tensor<complex<f32>>, tensor<2x0xi32>, tensor<1001xi32>) {
  %0 = arith.constant dense<[true, false]> : tensor<2xi1>
  %1 = arith.constant dense<[[-128, 127], [0, -1]]> : tensor<2x2xi8>
  %2 = subfloor.fill_constant value(18446744073709551615) : tensor<ui64>
  %3 = arith.constant dense<[0.1, 65504.0, 0x0001]> : tensor<3xf16>
  %4 = arith.constant dense<[0.1, 0xFF80]> : tensor<2xbf16>
  %5 = arith.constant dense<[0.1, -0.0, 0x7FC00000]> : tensor<3xf32>
  %6 = arith.constant dense<[0.30000000000000004, 1.0e16, 100.0]> : tensor<3xf64>
  %7 = subfloor.fill_constant value("(1.5-2j)") : tensor<complex<f32>>
  %8 = subfloor.empty : tensor<2x0xi32>
  %9 = subfloor.fill_constant value(7) : tensor<1001xi32>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9
      : tensor<2xi1>, tensor<2x2xi8>, tensor<ui64>, tensor<3xf16>,
        tensor<2xbf16>, tensor<3xf32>, tensor<3xf64>,
        tensor<complex<f32>>, tensor<2x0xi32>, tensor<1001xi32>
}
