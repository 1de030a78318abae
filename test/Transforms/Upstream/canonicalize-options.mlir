// Our --canonicalize takes the options of upstream's.
// RUN: subfloor-opt %s --canonicalize="top-down=false test-convergence" | FileCheck %s --check-prefix=MERGED
// RUN: subfloor-opt %s --canonicalize=disable-patterns='"(anonymous namespace)::AddIAddConstant"' | FileCheck %s --check-prefix=APART

// MERGED: arith.constant 2 : i32
// APART-COUNT-2: arith.addi
func.func @add_twice(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %y = arith.addi %x, %one : i32
  %z = arith.addi %y, %one : i32
  return %z : i32
}
