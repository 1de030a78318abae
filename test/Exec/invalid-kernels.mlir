// RUN: subfloor-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{needs a kind for each input}}
subfloor_exec.kernel @k : (i8) -> i8 reads [] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}

// -----

// expected-error @below {{needs inputs and outputs that have a dtype}}
subfloor_exec.kernel @k : (i3) -> i3 reads [array] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}

// -----

// expected-error @below {{needs either a body or code}}
subfloor_exec.kernel @k : () -> i8 reads []

// -----

// expected-error @below {{has a body that does not match its type}}
subfloor_exec.kernel @k : (i8) -> i16 reads [array] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}

// -----

subfloor_exec.kernel @k : (i8) -> i8 reads [array] {
^bb0(%a: i8):
  // expected-error @below {{cannot stand in a kernel}}
  %v = vector.broadcast %a : i8 to vector<4xi8>
  subfloor_exec.yield %a : i8
}

// -----

// expected-error @below {{has code in @code, which is missing}}
subfloor_exec.kernel @k : () -> i8 reads [] code <lanes = 4, general = @code, checks = []>

// -----

// expected-error @below {{needs a check attribute for each check}}
subfloor_exec.kernel @k : () -> i8 reads [] code <lanes = 4, general = @k, checks = [1]>

// -----

// expected-error @below {{needs a checker with the same checks}}
subfloor_exec.kernel @k : (i8) -> i8 reads [array] checker @k [0] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}

// -----

func.func @f() {
  // expected-error @below {{expects parent op 'subfloor_exec.kernel'}}
  subfloor_exec.yield
}

// -----

subfloor_exec.kernel @copy : (i8) -> i8 reads [array] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}
func.func @f(%a: memref<?xi8>, %b: memref<?xi32>, %n: index) {
  // expected-error @below {{needs a kernel called @f}}
  subfloor_exec.launch @f [%n] ins(%a : memref<?xi8>) outs(%a : memref<?xi8>)
      maps [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>] checks []
  return
}

// -----

subfloor_exec.kernel @copy : (i8) -> i8 reads [array] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}
func.func @f(%a: memref<?xi8>, %b: memref<?xi32>, %n: index) {
  // expected-error @below {{needs either outputs or results}}
  subfloor_exec.launch @copy [%n] ins(%a : memref<?xi8>)
      maps [affine_map<(i) -> (i)>] checks []
  return
}

// -----

subfloor_exec.kernel @copy : (i8) -> i8 reads [array] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}
func.func @f(%a: memref<?xi8>, %b: memref<?xi32>, %n: index) {
  // expected-error @below {{must name each result once}}
  subfloor_exec.launch @copy [%n] ins(%a : memref<?xi8>) results [1]
      maps [affine_map<(i) -> (i)>] checks []
  return
}

// -----

subfloor_exec.kernel @copy : (i8) -> i8 reads [array] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}
func.func @f(%a: memref<?xi8>, %b: memref<?xi32>, %n: index) {
  // expected-error @below {{needs a map for each input and output}}
  subfloor_exec.launch @copy [%n] ins(%a : memref<?xi8>) outs(%a : memref<?xi8>)
      maps [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i)>] checks []
  return
}

// -----

subfloor_exec.kernel @copy : (i8) -> i8 reads [array] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}
func.func @f(%a: memref<?xi8>, %b: memref<?xi32>, %n: index) {
  // expected-error @below {{has operands that do not match @copy}}
  subfloor_exec.launch @copy [%n] ins(%b : memref<?xi32>) outs(%a : memref<?xi8>)
      maps [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>] checks []
  return
}

// -----

subfloor_exec.kernel @copy : (i8) -> i8 reads [array] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}
func.func @f(%a: memref<?xi8>, %b: memref<?xi32>, %n: index) {
  // expected-error @below {{needs a location for each check of its kernel}}
  subfloor_exec.launch @copy [%n] ins(%a : memref<?xi8>) outs(%a : memref<?xi8>)
      maps [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>] checks [loc(unknown)]
  return
}
