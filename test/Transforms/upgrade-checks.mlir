// RUN: subfloor-opt %s --subfloor-upgrade-checks | FileCheck %s

// CHECK-LABEL: @checks
// CHECK-NEXT: subfloor.check %arg0, shape_mismatch, "extents differ"
// CHECK-NEXT: subfloor.check %arg0, bad_extent, "it is negative"
// CHECK-NEXT: cf.assert %arg0, "the program's own"
func.func @checks(%ok: i1) {
  cf.assert %ok, "shape mismatch: extents differ"
  cf.assert %ok, "bad extent: it is negative"
  cf.assert %ok, "the program's own"
  return
}
