// RUN: subfloor-opt %s --convert-arith-to-subfloor-exec \
// RUN:   | FileCheck %s --implicit-check-not=require
// RUN: subfloor-opt %s --convert-arith-to-subfloor-exec=check-divisors \
// RUN:   | FileCheck %s --check-prefix=CHECKED

// CHECK-LABEL: @each
// CHECK-NEXT: %[[A:.+]], %{{.+}} = subfloor_exec.divmod trunc %arg0, %arg1
// CHECK-NEXT: %[[B:.+]], %{{.+}} = subfloor_exec.divmod trunc unsigned %[[A]], %arg1
// CHECK-NEXT: %[[C:.+]], %{{.+}} = subfloor_exec.divmod floor %[[B]], %arg1
// CHECK-NEXT: %[[D:.+]], %{{.+}} = subfloor_exec.divmod ceil %[[C]], %arg1
// CHECK-NEXT: %[[E:.+]], %{{.+}} = subfloor_exec.divmod ceil unsigned %[[D]], %arg1
// CHECK-NEXT: %{{.+}}, %[[F:.+]] = subfloor_exec.divmod trunc %[[E]], %arg1
// CHECK-NEXT: %{{.+}}, %[[G:.+]] = subfloor_exec.divmod trunc unsigned %[[F]], %arg1
// CHECK-NEXT: %{{.+}}, %[[H:.+]] = subfloor_exec.divmod trunc %arg2, %arg2 : f16
// CHECK-NEXT: return %[[G]], %[[H]]
// CHECKED-LABEL: @each
// CHECKED-NEXT: %[[D:.+]] = subfloor_exec.require %arg1, %arg1, division_by_zero
// CHECKED-NEXT: subfloor_exec.divmod trunc %arg0, %[[D]]
// CHECKED: subfloor_exec.divmod trunc %arg2, %arg2 : f16
func.func @each(%a: i8, %b: i8, %x: f16) -> (i8, f16) {
  %0 = arith.divsi %a, %b : i8
  %1 = arith.divui %0, %b : i8
  %2 = arith.floordivsi %1, %b : i8
  %3 = arith.ceildivsi %2, %b : i8
  %4 = arith.ceildivui %3, %b : i8
  %5 = arith.remsi %4, %b : i8
  %6 = arith.remui %5, %b : i8
  %7 = arith.remf %x, %x : f16
  return %6, %7 : i8, f16
}

// An index is widened once, so that its divisions can still share their work.
// CHECK-LABEL: @indices
// CHECK-DAG: %[[A:.+]] = arith.index_cast %arg0 : index to i64
// CHECK-DAG: %[[B:.+]] = arith.index_cast %arg1 : index to i64
// CHECK-COUNT-2: subfloor_exec.divmod trunc %[[A]], %[[B]] : i64
func.func @indices(%a: index, %b: index) -> (index, index) {
  %q = arith.divsi %a, %b : index
  %r = arith.remsi %a, %b : index
  return %q, %r : index, index
}

// The lanes of a vector may be padding, so they are not checked.
// CHECKED-LABEL: @vector
// CHECKED-NEXT: subfloor_exec.divmod trunc %arg0, %arg0 : vector<4xi32>
func.func @vector(%a: vector<4xi32>) -> vector<4xi32> {
  %q = arith.divsi %a, %a : vector<4xi32>
  return %q : vector<4xi32>
}

// CHECK-LABEL: @other_types
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: arith.divui
func.func @other_types(%a: i128, %t: tensor<4xi32>) {
  %0 = arith.divsi %a, %a : i128
  %1 = arith.divui %t, %t : tensor<4xi32>
  return
}
