// Stock mlir-opt reads the output, so it has only upstream's ops (X1).
// RUN: subfloor-opt %s --subfloor-expand-division | mlir-opt \
// RUN:   | FileCheck %s --implicit-check-not='{{arith.(div.i|rem|floordiv|ceildiv)|math.fma|llvm\.}}'

// It lowers with stock passes, for any target.
// DEFINE: %{lower} = mlir-opt --convert-linalg-to-loops --convert-scf-to-cf \
// DEFINE:   --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// DEFINE:   | mlir-translate --mlir-to-llvmir -o /dev/null
// RUN: subfloor-opt %s --subfloor-expand-division | %{lower}
// RUN: subfloor-opt %s --subfloor-expand-division=cpu=x86-64-v4 | %{lower}
// RUN: subfloor-opt %s --subfloor-expand-division=cpu=neoverse-v2 | %{lower}
// RUN: subfloor-opt %s --subfloor-expand-division=chip=sm_90 | %{lower}

// RUN: subfloor-opt %s --subfloor-expand-division=include-arith=false | FileCheck %s --check-prefix=OFF
// OFF-NOT: arith.divf

// CHECK-LABEL: @bytes
// CHECK: arith.sitofp %arg0 : vector<16xi8> to vector<16xf32>
// CHECK: arith.divf
func.func @bytes(%a: vector<16xi8>, %b: vector<16xi8>) -> vector<16xi8> {
  %q = arith.floordivsi %a, %b : vector<16xi8>
  return %q : vector<16xi8>
}

// CHECK-LABEL: @odd_rows
// CHECK: arith.divf {{.+}} : vector<2x3xf64>
func.func @odd_rows(%a: vector<2x3xi32>, %b: vector<2x3xi32>) -> vector<2x3xi32> {
  %q = arith.ceildivui %a, %b : vector<2x3xi32>
  return %q : vector<2x3xi32>
}

// CHECK-LABEL: @scalable
// CHECK: arith.divf {{.+}} : vector<[8]xf32>
func.func @scalable(%a: vector<[8]xi16>, %b: vector<[8]xi16>) -> vector<[8]xi16> {
  %q = arith.divsi %a, %b : vector<[8]xi16>
  return %q : vector<[8]xi16>
}

// CHECK-LABEL: @indices
// CHECK: arith.index_castui %arg0 : vector<8xindex> to vector<8xi64>
// CHECK: arith.divf
// CHECK: arith.index_castui {{.+}} to vector<8xindex>
func.func @indices(%a: vector<8xindex>, %b: vector<8xindex>) -> vector<8xindex> {
  %r = arith.remui %a, %b : vector<8xindex>
  return %r : vector<8xindex>
}

// Lanes that are masked off may be poison, so nothing branches on them.
// CHECK-LABEL: @floats
// CHECK-NOT: scf.if
// CHECK: return
func.func @floats(%a: vector<8xf32>, %b: vector<8xf32>) -> vector<8xf32> {
  %r = arith.remf %a, %b : vector<8xf32>
  return %r : vector<8xf32>
}

// One division serves every rounding and the remainder (X2).
// CHECK-LABEL: @shared
// CHECK: arith.divf
// CHECK-NOT: arith.divf
// CHECK: return
func.func @shared(%a: vector<8xi32>, %b: vector<8xi32>)
    -> (vector<8xi32>, vector<8xi32>, vector<8xi32>) {
  %q = arith.divsi %a, %b : vector<8xi32>
  %r = arith.remsi %a, %b : vector<8xi32>
  %c = arith.ceildivsi %a, %b : vector<8xi32>
  return %q, %r, %c : vector<8xi32>, vector<8xi32>, vector<8xi32>
}

// Neither branch runs before the other, so they share nothing.
// CHECK-LABEL: @branches
// CHECK: scf.if
// CHECK: arith.divf
// CHECK: else
// CHECK: arith.divf
func.func @branches(%c: i1, %a: vector<8xi32>, %b: vector<8xi32>) -> vector<8xi32> {
  %0 = scf.if %c -> vector<8xi32> {
    %q = arith.divui %a, %b : vector<8xi32>
    scf.yield %q : vector<8xi32>
  } else {
    %r = arith.remui %a, %b : vector<8xi32>
    scf.yield %r : vector<8xi32>
  }
  return %0 : vector<8xi32>
}

// A body stays elementwise.
// CHECK-LABEL: @body
// CHECK: linalg.generic
// CHECK-NOT: {{scf|vector}}.
// CHECK: arith.divf {{.+}} : f64
// CHECK-NOT: {{scf|vector}}.
// CHECK: linalg.yield
#id = affine_map<(i) -> (i)>
func.func @body(%a: memref<?xi64>, %b: memref<?xi64>) {
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%b : memref<?xi64>) outs(%a : memref<?xi64>) {
  ^bb0(%y: i64, %x: i64):
    %q = arith.divsi %x, %y : i64
    linalg.yield %q : i64
  }
  return
}
