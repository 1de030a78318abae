// Upstream ops whose own lowerings are missing, crash, or change the result.
// RUN: subfloor-run %s | FileCheck %s
// The mock driver cannot load a module that uses libdevice.
// RUN: sed s/math.exp/math.absf/ %s > %t.mlir
// RUN: %mock_cuda %run_on_mock %t.mlir | FileCheck %s
// RUN: subfloor-run %s --entry=name_of_libm | FileCheck %s --check-prefix=LIBM
// RUN: subfloor-run %s --entry=through_two_calls | FileCheck %s --check-prefix=CALLS

// Returns its argument. Recursion keeps it from being inlined and folded, and
// its name must not capture calls of libm.
func.func private @expf(%x: tensor<?xi32>, %again: i1) -> tensor<?xi32> {
  %false = arith.constant false
  %0 = scf.if %again -> tensor<?xi32> {
    %1 = func.call @expf(%x, %false) : (tensor<?xi32>, i1) -> tensor<?xi32>
    scf.yield %1 : tensor<?xi32>
  } else {
    scf.yield %x : tensor<?xi32>
  }
  return %0 : tensor<?xi32>
}

func.func private @opaque() -> tensor<?xi32> {
  %true = arith.constant true
  %values = arith.constant dense<[0, 1088, 2, 3, 4, 5]> : tensor<6xi32>
  %0 = tensor.cast %values : tensor<6xi32> to tensor<?xi32>
  %1 = call @expf(%0, %true) : (tensor<?xi32>, i1) -> tensor<?xi32>
  return %1 : tensor<?xi32>
}

// LIBM: float32[6] = [1.0, inf,
func.func @name_of_libm() -> tensor<?xf32> {
  %x = call @opaque() : () -> tensor<?xi32>
  %0 = arith.sitofp %x : tensor<?xi32> to tensor<?xf32>
  %1 = math.exp %0 : tensor<?xf32>
  return %1 : tensor<?xf32>
}

func.func private @identity(%x: tensor<2xi8>) -> tensor<2xi8> {
  return %x : tensor<2xi8>
}

// CALLS: uint8[2] = [200, 200]
func.func @through_two_calls() -> tensor<2xi8> {
  %0 = subfloor.fill_constant value(200) dtype(uint8) : tensor<2xi8>
  %1 = call @identity(%0) : (tensor<2xi8>) -> tensor<2xi8>
  %2 = call @identity(%1) : (tensor<2xi8>) -> tensor<2xi8>
  return %2 : tensor<2xi8>
}

func.func @main() -> (tensor<?xi32>, tensor<?xf16>, tensor<?xi32>, tensor<2xi1>,
                      tensor<?x?xi32>, tensor<?x?xi32>, tensor<?xi32>, tensor<?xi1>,
                      tensor<?xi32>, tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %x = call @opaque() : () -> tensor<?xi32>

  // The tensors to choose from differ in shape.
  // CHECK: int32[1] = [9]
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %isShort = arith.cmpi ult, %n, %c3 : index
  %nine = subfloor.fill_constant value(9) sizes(%c1 : index) : tensor<?xi32>
  %chosen = arith.select %isShort, %x, %nine : tensor<?xi32>

  // The root of 1088 is 32.98, which is 33 in float16.
  // CHECK: float16[6] = [0.0, 33.0, 1.0, 1.0, 2.0, 2.0]
  %halves = arith.sitofp %x : tensor<?xi32> to tensor<?xf16>
  %roots = math.sqrt %halves : tensor<?xf16>
  %floors = math.floor %roots : tensor<?xf16>

  // CHECK: int32[6] = [0, 544, 1, 1, 2, 2]
  // CHECK: bool[2] = [false, true]
  %two = arith.constant dense_resource<two> : tensor<i32>
  %halved = subfloor.floordiv %x, %two : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
  %flags = arith.constant dense_resource<flags> : tensor<2xi1>

  // CHECK: int32[2, 3] =
  // CHECK-NEXT: [0, 1088, 2],
  // CHECK-NEXT: [3, 4, 5]
  %rows = arith.divui %n, %c3 : index
  %columns = arith.divui %n, %c2 : index
  %matrix = tensor.expand_shape %x [[0, 1]] output_shape [%rows, %columns]
      : tensor<?xi32> into tensor<?x?xi32>

  // CHECK: int32[3, 2] =
  // CHECK-NEXT: [0, 1088],
  %slice = tensor.extract_slice %x[3] [2] [-1] : tensor<?xi32> to tensor<2xi32>
  %reshaped = tensor.reshape %x(%slice) : (tensor<?xi32>, tensor<2xi32>) -> tensor<?x?xi32>

  // CHECK: int32[6] = [7, 7, 7, 3, 4, 5]
  %seven = subfloor.fill_constant value(7) : tensor<1xi32>
  %patched = scf.forall (%i) in (3) shared_outs(%out = %x) -> tensor<?xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %seven into %out[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
    }
  }

  // CHECK: bool[6] = [false, true, false, false, false, false]
  %squares = arith.mulf %halves, %halves : tensor<?xf16>
  %isInfinite = math.isinf %squares : tensor<?xf16>

  // CHECK: int32[6] = [0, 1183744, 4, 9, 16, 25]
  %twos = subfloor.fill_constant value(2) sizes(%n : index) : tensor<?xi32>
  %powers = math.ipowi %x, %twos : tensor<?xi32>

  // CHECK: int32[6] = [0, 136, 0, 0, 0, 0]
  cf.br ^loop(%c0, %x : index, tensor<?xi32>)
^loop(%i: index, %carried: tensor<?xi32>):
  %next = subfloor.floordiv %carried, %twos : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  %j = arith.addi %i, %c1 : index
  %more = arith.cmpi ult, %j, %c3 : index
  cf.cond_br %more, ^loop(%j, %next : index, tensor<?xi32>), ^exit
^exit:
  return %chosen, %floors, %halved, %flags, %matrix, %reshaped, %patched, %isInfinite, %powers, %next
      : tensor<?xi32>, tensor<?xf16>, tensor<?xi32>, tensor<2xi1>, tensor<?x?xi32>,
        tensor<?x?xi32>, tensor<?xi32>, tensor<?xi1>, tensor<?xi32>, tensor<?xi32>
}

{-# dialect_resources: { builtin: { two: "0x0400000002000000", flags: "0x010000000001" } } #-}
