// RUN: subfloor-opt %s --subfloor-erase-mismatched-ops | FileCheck %s

// This shows what upstream does. When it fails, the pass can go.
// RUN: not mlir-opt %s --expand-realloc 2>&1 | FileCheck %s --check-prefix=STOCK
// STOCK: 'linalg.copy' op inferred input/output operand #1 has shape's dimension #0 to be 2, but found 3

// CHECK-LABEL: @copies
// CHECK-NOT: {never}
// CHECK: linalg.copy {maybe}
func.func @copies(%two: memref<2xi8>, %three: memref<3xi8>, %open: memref<?xi8>) {
  %a = memref.cast %two : memref<2xi8> to memref<?xi8>
  %b = memref.cast %three : memref<3xi8> to memref<?xi8>
  linalg.copy {never} ins(%a : memref<?xi8>) outs(%b : memref<?xi8>)
  linalg.copy {maybe} ins(%a : memref<?xi8>) outs(%open : memref<?xi8>)
  return
}
