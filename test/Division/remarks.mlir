// RUN: subfloor-opt %s --subfloor-expand-division='remarks cpu=x86-64' --verify-diagnostics > %t
// RUN: grep -v "^ *//" %s | subfloor-opt | diff - %t

// Without the option nothing is said.
// RUN: grep -v "^ *//" %s | subfloor-opt --subfloor-expand-division -o /dev/null 2>&1 | count 0

func.func @scalars(%a: i32, %b: i32, %x: f32, %v: vector<1xi32>) {
  // expected-remark @+1 {{arith.divsi is left alone: it is one scalar, and no loop repeats its divisor}}
  %0 = arith.divsi %a, %b : i32
  // expected-remark @+1 {{it is one scalar}}
  %1 = arith.divui %v, %v : vector<1xi32>
  // expected-remark @+1 {{fmod is as fast for one scalar}}
  %2 = arith.remf %x, %x : f32
  return
}

func.func @constants(%a: vector<8xi32>, %b: vector<8xi64>) {
  %seven = arith.constant dense<7> : vector<8xi32>
  %eight = arith.constant dense<8> : vector<8xi64>
  // expected-remark @+1 {{LLVM divides by such a constant with a multiplication or a shift}}
  %0 = arith.remui %a, %seven : vector<8xi32>
  // expected-remark @+1 {{LLVM divides by such a constant}}
  %1 = arith.divui %b, %eight : vector<8xi64>
  return
}

func.func @named(%m: memref<8xi32>) {
  // expected-remark @+1 {{it is in a named linalg op; run linalg-generalize-named-ops first}}
  linalg.div ins(%m, %m : memref<8xi32>, memref<8xi32>) outs(%m : memref<8xi32>)
  return
}

func.func @types(%t: tensor<8xi32>, %v: vector<8xi24>, %w: vector<8xi64>) {
  // expected-remark @+1 {{it is on tensors; run convert-elementwise-to-linalg first}}
  %0 = arith.divsi %t, %t : tensor<8xi32>
  // expected-remark @+1 {{its element type is not supported}}
  %1 = arith.divsi %v, %v : vector<8xi24>
  // expected-remark @+1 {{the CPU has no faster way for vectors of this type}}
  %2 = arith.divsi %w, %w : vector<8xi64>
  return
}
