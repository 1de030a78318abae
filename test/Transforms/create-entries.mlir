// RUN: subfloor-opt %s --split-input-file --verify-diagnostics --subfloor-create-entries | FileCheck %s
// RUN: subfloor-opt %s --split-input-file --verify-diagnostics \
// RUN:   --subfloor-create-entries="use-device symbol-prefix=my_" | FileCheck %s --check-prefix=DEVICE

// A scalar is passed as a tensor of rank 0, and stays on the host.
// CHECK: func.func private @pass(
// CHECK: func.func private @subfloor_pass.body() {
// CHECK-NEXT: %[[A:.+]] = subfloor_exec.argument 0 : tensor<?xui8>
// CHECK-NEXT: %[[BOXED:.+]] = subfloor_exec.argument 1 : tensor<index>
// CHECK-NEXT: %[[N:.+]] = tensor.extract %[[BOXED]][]
// CHECK-NEXT: %[[R:.+]]:2 = call @pass(%[[A]], %[[N]])
// CHECK-NEXT: %[[SCALAR:.+]] = tensor.from_elements %[[R]]#1
// CHECK-NEXT: subfloor_exec.result 0, %[[R]]#0
// CHECK-NEXT: subfloor_exec.result 1, %[[SCALAR]]
// CHECK: subfloor_exec.entry @subfloor_pass "pass" = @subfloor_pass.body arguments
// CHECK-SAME: [#subfloor_exec.port<tensor<?xui8>, uint8, cpu>, #subfloor_exec.port<tensor<index>, int64, cpu>]
// DEVICE: subfloor_exec.entry @my_pass "pass" = @my_pass.body uses_device
// DEVICE-SAME: results [#subfloor_exec.port<tensor<?xui8>, uint8, gpu>, #subfloor_exec.port<tensor<index>, int64, cpu>]
func.func @pass(%a: tensor<?xui8>, %n: index) -> (tensor<?xui8>, index) {
  return %a, %n : tensor<?xui8>, index
}

// -----

// The op that makes a result gives it its dtype and its place.
// DEVICE: results [#subfloor_exec.port<tensor<4xi8>, uint8, pinned>]
func.func @placed() -> tensor<4xi8> {
  %0 = subfloor.empty dtype(uint8) place(pinned) : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// -----

// A name that is a C identifier keeps its symbol.
// CHECK-DAG: subfloor_exec.entry @subfloor_a_b "a_b"
// CHECK-DAG: subfloor_exec.entry @subfloor_a_b_{{[0-9]+}} "a.b"
func.func @a.b() { return }
func.func @a_b() { return }

// -----

// expected-error @below {{a public function cannot take or return 'memref<4xi8>'}}
func.func @buffer(%a: memref<4xi8>) { return }
