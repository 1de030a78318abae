// RUN: subfloor-opt %s --split-input-file --verify-diagnostics

func.func @contiguous_argument() {
  // expected-error @below {{needs dynamic strides and a dynamic offset}}
  %a = subfloor_exec.argument 0 : memref<4xi32>
  return
}

// -----

func.func @mixed(%a: memref<?xi8>, %n: index) {
  // expected-error @below {{needs two tensors or two buffers}}
  %b = subfloor_exec.broadcast %a to [%n] : memref<?xi8> -> tensor<?xi8>
  return
}

// -----

func.func @contiguous_view(%a: memref<?xi8>, %n: index) {
  // expected-error @below {{needs dynamic strides and a dynamic offset}}
  %b = subfloor_exec.broadcast %a to [%n] : memref<?xi8> -> memref<?xi8>
  return
}

// -----

func.func @no_size(%a: tensor<?xi8>) {
  // expected-error @below {{needs one size for each dimension}}
  %b = subfloor_exec.broadcast %a to [] : tensor<?xi8> -> tensor<?xi8>
  return
}

// -----

func.func @strided() {
  // expected-error @below {{needs a row-major type}}
  %a = subfloor_exec.alloc cpu () : memref<4xi8, strided<[2]>>
  return
}

// -----

func.func @unsized() {
  // expected-error @below {{needs one size for each dynamic dimension}}
  %a = subfloor_exec.alloc cpu () : memref<?xi8>
  return
}

// -----

func.func @left_mapped(%a: memref<4xi8>) {
  // expected-error @below {{needs exactly one unmap}}
  %host = subfloor_exec.map %a : memref<4xi8>
  return
}

// -----

func.func @never_mapped(%a: memref<4xi8>) {
  // expected-error @below {{needs the result of a map}}
  subfloor_exec.unmap %a : memref<4xi8>
  return
}
