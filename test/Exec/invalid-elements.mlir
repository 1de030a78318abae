// RUN: subfloor-opt %s --split-input-file --verify-diagnostics

func.func @unsigned_float(%a: f32) {
  // expected-error @below {{takes 'unsigned' and 'on_zero' only for integers}}
  %q, %r = subfloor_exec.divmod floor unsigned %a, %a : f32
  return
}

// -----

func.func @on_zero_float(%a: vector<4xf32>) {
  // expected-error @below {{takes 'unsigned' and 'on_zero' only for integers}}
  %q, %r = subfloor_exec.divmod floor %a, %a on_zero(zero) : vector<4xf32>
  return
}

// -----

func.func @tensors(%a: tensor<4xi32>) {
  // expected-error @below {{operand #0 must be}}
  %q, %r = subfloor_exec.divmod floor %a, %a : tensor<4xi32>
  return
}

// -----

func.func @bool_divisor(%a: i1) {
  // expected-error @below {{operand #0 must be}}
  %d = subfloor_exec.prepare_divisor %a : i1
  return
}

// -----

func.func @float_condition(%a: f32) {
  // expected-error @below {{operand #1 must be}}
  %d = subfloor_exec.require %a, %a, division_by_zero, "" : f32, f32
  return
}

// -----

func.func @wider_condition(%a: i8, %b: vector<4xi1>) {
  // expected-error @below {{if an operand is non-scalar, then there must be at least one non-scalar result}}
  %d = subfloor_exec.require %a, %b, division_by_zero, "" : i8, vector<4xi1>
  return
}

// -----

func.func @wrong_mask(%a: vector<4xi8>, %mask: vector<8xi1>) {
  // expected-error @below {{expects a 'vector<4xi1>' mask}}
  %d = vector.mask %mask {
    subfloor_exec.require %a, %a, division_by_zero, "" : vector<4xi8>, vector<4xi8>
  } : vector<8xi1> -> vector<4xi8>
  return
}
