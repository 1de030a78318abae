// RUN: not subfloor-opt %s --mlir-very-unsafe-disable-verifier-on-parsing --verify-each=false \
// RUN:   --subfloor-verify 2>&1 | FileCheck %s

// CHECK: verify.mlir:[[@LINE+2]]:3: error: type of return operand 0 ('i32') doesn't match
func.func @invalid(%a: i32) -> i64 {
  return %a : i32
}
