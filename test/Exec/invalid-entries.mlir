// RUN: subfloor-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{cannot hold float32}}
subfloor_exec.entry @entry "f" = @body arguments [#subfloor_exec.port<tensor<?xi8>, float32, cpu>]
    results []

// -----

// expected-error @below {{needs a function or a kernel as its body}}
subfloor_exec.entry @entry "f" = @body arguments []
    results []

// -----

func.func @body(%a: i8) {
  return
}
// expected-error @below {{needs a body without parameters or results}}
subfloor_exec.entry @entry "f" = @body arguments []
    results []

// -----

func.func @body() {
  // expected-error @below {{has index 1, but its entry has 1 such ports}}
  %a = subfloor_exec.argument 1 : tensor<?xi8>
  return
}
subfloor_exec.entry @entry "f" = @body arguments [#subfloor_exec.port<tensor<?xi8>, int8, cpu>]
    results []

// -----

func.func @body() {
  // expected-error @below {{but its entry has}}
  %a = subfloor_exec.argument 0 : tensor<?xi64>
  return
}
subfloor_exec.entry @entry "f" = @body arguments [#subfloor_exec.port<tensor<?xi8>, int8, cpu>]
    results []

// -----

func.func @body() {
  %a = tensor.empty() : tensor<i8>
  // expected-error @below {{but its entry has}}
  subfloor_exec.result 0, %a : tensor<i8>
  return
}
subfloor_exec.entry @entry "f" = @body arguments []
    results [#subfloor_exec.port<tensor<?xi8>, int8, cpu>]

// -----

func.func @body() {
  %a = tensor.empty() : tensor<4xi8>
  // expected-error @below {{is out of order}}
  subfloor_exec.result 1, %a : tensor<4xi8>
  return
}
subfloor_exec.entry @entry "f" = @body arguments []
    results [#subfloor_exec.port<tensor<?xi8>, int8, cpu>, #subfloor_exec.port<tensor<?xi8>, int8, cpu>]

// -----

subfloor_exec.kernel @body : (i8) -> i8 reads [array] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}
// expected-error @below {{needs an unranked port for each input and output}}
subfloor_exec.entry @entry "f" = @body arguments [#subfloor_exec.port<tensor<?xi8>, int8, cpu>]
    results [#subfloor_exec.port<tensor<*xi8>, int8, cpu>]

// -----

subfloor_exec.kernel @body : (i8) -> i8 reads [array] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}
// expected-error @below {{must use the device just if its kernel does}}
subfloor_exec.entry @entry "f" = @body uses_device arguments [#subfloor_exec.port<tensor<*xi8>, int8, cpu>]
    results [#subfloor_exec.port<tensor<*xi8>, int8, cpu>]

// -----

subfloor_exec.kernel @body : (i8) -> i8 reads [value] {
^bb0(%a: i8):
  subfloor_exec.yield %a : i8
}
// expected-error @below {{passes its arguments in memory, not by value}}
subfloor_exec.entry @entry "f" = @body arguments [#subfloor_exec.port<tensor<*xi8>, int8, cpu>]
    results [#subfloor_exec.port<tensor<*xi8>, int8, cpu>]
