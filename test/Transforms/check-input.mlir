// RUN: split-file %s %t
// RUN: subfloor-opt %t/cpu.mlir --subfloor-check-input=target=cpu --verify-diagnostics \
// RUN:   --allow-unregistered-dialect
// RUN: subfloor-opt %t/cuda.mlir --subfloor-check-input=target=cuda --verify-diagnostics
// RUN: subfloor-opt %t/linalg.mlir --subfloor-check-input=target=linalg --verify-diagnostics \
// RUN:   --allow-unregistered-dialect

//--- cpu.mlir

// Every fault is reported, and the foreign ops in one list.
func.func @faults() {
  // expected-error @+1 {{place(gpu) needs a GPU}}
  %0 = subfloor.empty place(gpu) : tensor<4xf32>
  // expected-error @+1 {{the resource '__elided__' has no data}}
  %1 = arith.constant dense_resource<__elided__> : tensor<2xi32>
  // expected-error @+1 {{the resource 'one' has 4 bytes, which is the wrong size}}
  %2 = arith.constant dense_resource<one> : tensor<2xi32>
  // expected-error @+1 {{ops that Subfloor cannot run: other.a, other.b}}
  "other.b"() : () -> ()
  "other.a"() : () -> ()
  return
}
{-# dialect_resources: { builtin: { one: "0x0400000001000000" } } #-}

func.func @vectors(%t: tensor<?xi32>, %i: index, %v: vector<4xi32>, %mask: vector<4xi1>) {
  // expected-error @+1 {{a vector must have a fixed length}}
  %0 = vector.create_mask %i : vector<[4]xi1>
  // expected-error @+1 {{vector.gather cannot access a tensor}}
  %1 = vector.gather %t[%i] [%v], %mask, %v : tensor<?xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  return
}

// expected-error @+1 {{a memref.global without data for each element may have at most 1 GiB}}
memref.global "private" @huge : memref<100000000000xi8> = dense<1>

//--- cuda.mlir

func.func @places_are_accepted() {
  %0 = subfloor.empty place(gpu) : tensor<4xf32>
  %1 = subfloor.empty place(pinned) : tensor<4xf32>
  return
}

//--- linalg.mlir

// Another compiler may know what to do with missing data and foreign ops.
func.func @exit() -> tensor<4xf32> {
  %0 = arith.constant dense_resource<__elided__> : tensor<2xi32>
  "other.a"() : () -> ()
  // expected-warning @+1 {{place(gpu) is dropped}}
  %1 = subfloor.empty place(gpu) : tensor<4xf32>
  return %1 : tensor<4xf32>
}
