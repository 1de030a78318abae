// Recursion, loops, views, reductions and gathers around our ops.
// RUN: subfloor-run %s | FileCheck %s
// RUN: %mock_cuda %run_on_mock %s | FileCheck %s

// CHECK: int32[6] = [12, -13, 0, 1, 1, 125]
// CHECK: int32[6] = [166, -167, 11, 13, 15, 1666]
// CHECK: float32[2, 2] =
// CHECK: {{\[\[}}55566.0, 17979.0],
// CHECK: [17979.0, 2775950.0]]
// CHECK: int32[] = 1704
// CHECK: complex64[2, 3] =
// CHECK: {{\[\[}}(1704.0+0.0j), (1704.0+0.0j), (1704.0+0.0j)],
// CHECK: [(1704.0+0.0j), (1704.0+0.0j), (1704.0+0.0j)]]
// CHECK: int32[8] = [166, -167, 11, 13, 15, 1666, 11, 13]
// CHECK: float32[6] = [12.884099, 12.922848, 3.3166249, 3.6055512, 3.8729835, 40.81666]
// CHECK: bool[6] = [false, true, false, false, false, false]
// CHECK: float32[] = 12.922848
// CHECK: int32[3, 2] =
// CHECK: {{\[\[}}166, 166],
// CHECK: [-167, -167],
// CHECK: [11, 11]]
// CHECK: bfloat16[6] = [332.0, -334.0, 22.0, 26.0, 30.0, 3330.0]
// CHECK: int32[6] = [166, 3, 11, 13, 15, 1666]

func.func private @halve(%x: tensor<?xi32>, %n: i32) -> tensor<?xi32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %done = arith.cmpi eq, %n, %c0 : i32
  %r = scf.if %done -> tensor<?xi32> { scf.yield %x : tensor<?xi32> } else {
    %two = subfloor.fill_constant value(2) : tensor<i32>
    %h = subfloor.floordiv %x, %two : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
    %m = arith.subi %n, %c1 : i32
    %y = func.call @halve(%h, %m) : (tensor<?xi32>, i32) -> tensor<?xi32>
    scf.yield %y : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}
func.func @main() -> (tensor<?xi32>, tensor<6xi32>, tensor<2x2xf32>, tensor<i32>, tensor<?x?xcomplex<f32>>, tensor<8xi32>, tensor<6xf32>, tensor<6xi1>, f32, tensor<3x2xi32>, tensor<6xbf16>, tensor<6xi32>) {
  %k = arith.constant dense<[100, -100, 7, 8, 9, 1000]> : tensor<6xi32>
  %x = tensor.cast %k : tensor<6xi32> to tensor<?xi32>
  %c3 = arith.constant 3 : i32
  %a = call @halve(%x, %c3) : (tensor<?xi32>, i32) -> tensor<?xi32>
  %i0 = arith.constant 0 : index
  %i1 = arith.constant 1 : index
  %i3 = arith.constant 3 : index
  %b = scf.for %i = %i0 to %i3 step %i1 iter_args(%t = %k) -> tensor<6xi32> {
    %j = arith.addi %i, %i1 : index
    %d = subfloor.fill_constant value(%j : index) : tensor<6xi32>
    %q = subfloor.floordiv %t, %d : tensor<6xi32>, tensor<6xi32> -> tensor<6xi32>
    %s = arith.addi %q, %k : tensor<6xi32>
    scf.yield %s : tensor<6xi32>
  }
  %f = arith.sitofp %b : tensor<6xi32> to tensor<6xf32>
  %m = tensor.expand_shape %f [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %e0 = tensor.empty() : tensor<3x2xf32>
  %mt = linalg.transpose ins(%m : tensor<2x3xf32>) outs(%e0 : tensor<3x2xf32>) permutation = [1, 0]
  %z = subfloor.empty : tensor<2x2xf32>
  %mm = linalg.matmul ins(%m, %mt : tensor<2x3xf32>, tensor<3x2xf32>) outs(%z : tensor<2x2xf32>) -> tensor<2x2xf32>
  %z0 = subfloor.empty : tensor<i32>
  %sum = linalg.reduce { arith.addi } ins(%b : tensor<6xi32>) outs(%z0 : tensor<i32>) dimensions = [0]
  %sh = tensor.extract_slice %b[2][2][1] : tensor<6xi32> to tensor<2xi32>
  %four = subfloor.fill_constant value(4) : tensor<i32>
  %sh2 = subfloor.floordiv %sh, %four : tensor<2xi32>, tensor<i32> -> tensor<2xi32>
  %cx = subfloor.fill_constant value(%sum : tensor<i32>) shape(%sh2 : tensor<2xi32>) place(cpu) : tensor<?x?xcomplex<f32>>
  %cat = tensor.concat dim(0) %b, %sh : (tensor<6xi32>, tensor<2xi32>) -> tensor<8xi32>
  %ab = math.absf %f : tensor<6xf32>
  %ex = math.sqrt %ab : tensor<6xf32>
  %cmp = arith.cmpi slt, %b, %k : tensor<6xi32>
  %sc = tensor.extract %ex[%i1] : tensor<6xf32>
  %e1 = tensor.empty() : tensor<3x2xi32>
  %io = linalg.generic {indexing_maps = [affine_map<(i,j)->(i,j)>], iterator_types = ["parallel","parallel"]} outs(%e1 : tensor<3x2xi32>) {
  ^bb0(%o: i32):
    %i = linalg.index 0 : index
    %v = tensor.extract %b[%i] : tensor<6xi32>
    linalg.yield %v : i32
  } -> tensor<3x2xi32>
  %bf = arith.truncf %f : tensor<6xf32> to tensor<6xbf16>
  %bf2 = arith.addf %bf, %bf : tensor<6xbf16>
  %bf3 = math.floor %bf2 : tensor<6xbf16>
  %ins = tensor.insert %c3 into %b[%i1] : tensor<6xi32>
  return %a, %b, %mm, %sum, %cx, %cat, %ex, %cmp, %sc, %io, %bf3, %ins : tensor<?xi32>, tensor<6xi32>, tensor<2x2xf32>, tensor<i32>, tensor<?x?xcomplex<f32>>, tensor<8xi32>, tensor<6xf32>, tensor<6xi1>, f32, tensor<3x2xi32>, tensor<6xbf16>, tensor<6xi32>
}
