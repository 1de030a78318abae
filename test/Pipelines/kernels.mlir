// DEFINE: %{fuse} = subfloor-opt %s --split-input-file --subfloor-stage-input \
// DEFINE:   --subfloor-stage-linalg --subfloor-stage-fusion
// DEFINE: %{outline} = %{fuse} --subfloor-stage-launch
// RUN: %{fuse} | FileCheck %s --check-prefixes=ALL,FUSED
// RUN: %{outline} | FileCheck %s --check-prefixes=ALL,OUTLINED --implicit-check-not=linalg.

// A fill, two divisions with run-time broadcasts and an upstream op are one
// pass over memory, written straight into the result.
// ALL-LABEL: @subfloor_chain
// FUSED-NOT: linalg.fill
// FUSED: linalg.generic
// FUSED-COUNT-2: subfloor_exec.divmod
// FUSED: arith.addi
// FUSED-NOT: linalg.generic
// OUTLINED-NOT: subfloor_exec.alloc
// OUTLINED: subfloor_exec.launch {{.+}} results [0]
// OUTLINED-NOT: subfloor_exec.launch
func.func @chain(%a: tensor<?xi32>, %b: tensor<?xi32>, %v: i32, %n: index) -> tensor<?xi32> {
  %fill = subfloor.fill_constant value(%v : i32) sizes(%n : index) : tensor<?xi32>
  %0 = subfloor.floordiv %a, %fill : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  %1 = subfloor.floordiv %0, %b : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  %2 = arith.addi %1, %1 : tensor<?xi32>
  return %2 : tensor<?xi32>
}

// -----

// A row is computed once, not for each row that divides it. Both steps share a
// kernel, and the temporary is freed after its last use.
// ALL-LABEL: @subfloor_row
// FUSED-COUNT-2: linalg.generic
// OUTLINED: %[[ROW:.+]] = subfloor_exec.alloc cpu () : memref<8xf32>
// OUTLINED: subfloor_exec.launch @[[KERNEL:kernel[_0-9]*]] [
// OUTLINED: subfloor_exec.launch @[[KERNEL]] [
// OUTLINED-NEXT: memref.dealloc %[[ROW]]
func.func @row(%a: tensor<4x8xf32>, %b: tensor<8xf32>, %c: tensor<8xf32>) -> tensor<4x8xf32> {
  %0 = subfloor.floordiv %b, %c : tensor<8xf32>, tensor<8xf32> -> tensor<8xf32>
  %1 = subfloor.floordiv %0, %a : tensor<8xf32>, tensor<4x8xf32> -> tensor<4x8xf32>
  return %1 : tensor<4x8xf32>
}

// -----

// The rows that share a divisor get code that prepares it once.
// ALL-LABEL: @subfloor_by_row
// OUTLINED: subfloor_exec.kernel {{.+}} reads [array, divisor]
func.func @by_row(%a: tensor<4x8xf32>, %b: tensor<8xf32>) -> tensor<4x8xf32> {
  %0 = subfloor.floordiv %a, %b : tensor<4x8xf32>, tensor<8xf32> -> tensor<4x8xf32>
  return %0 : tensor<4x8xf32>
}

// -----

// Zeros come from the allocator, and not at all where they are overwritten (E1).
// ALL-LABEL: @subfloor_zeros
// OUTLINED-NOT: zeroed
// OUTLINED: subfloor_exec.launch
// OUTLINED-NEXT: subfloor_exec.alloc cpu () zeroed for_result 0 : memref<64xi8>
// OUTLINED-NOT: subfloor_exec.launch
func.func @zeros(%a: tensor<64xf32>) -> (tensor<64xi8>, tensor<64xf32>) {
  %0 = subfloor.empty : tensor<64xi8>
  %1 = subfloor.empty : tensor<64xf32>
  %2 = linalg.add ins(%a, %a : tensor<64xf32>, tensor<64xf32>) outs(%1 : tensor<64xf32>) -> tensor<64xf32>
  return %0, %2 : tensor<64xi8>, tensor<64xf32>
}

// -----

// An update of an argument works on a copy (R1).
// ALL-LABEL: @subfloor_update
// OUTLINED: %[[COPY:.+]] = subfloor_exec.alloc
// OUTLINED: subfloor_exec.launch {{.+}} outs(%[[COPY]]
// OUTLINED: memref.store %{{.+}}, %[[COPY]]
func.func @update(%a: tensor<64xf32>, %v: f32, %i: index) -> tensor<64xf32> {
  %0 = tensor.insert %v into %a[%i] : tensor<64xf32>
  return %0 : tensor<64xf32>
}

// -----

// A divisor that is used twice is broadcast, checked and loaded once. Its check
// can fail halfway, so the kernel has a checker for calls in place (R4).
// ALL-LABEL: @subfloor_twice
// ALL-COUNT-1: subfloor.check
// ALL-NOT: subfloor.check
// OUTLINED: subfloor_exec.launch {{.+}} ins(%{{[a-z_0-9]+}}, %{{[a-z_0-9]+}} :
// OUTLINED: subfloor_exec.kernel @kernel0 {{.+}} checker @kernel0_checker [1]
func.func @twice(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %0 = subfloor.floordiv %a, %b : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  %1 = subfloor.floordiv %0, %b : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %1 : tensor<?xi32>
}
