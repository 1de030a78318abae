// RUN: subfloor-opt %s --subfloor-check-bounds --canonicalize | FileCheck %s

// One unsigned comparison also catches a negative index.
// CHECK-LABEL: func @extract(
// CHECK-SAME:      %[[T:.*]]: tensor<?xi32>, %[[I:.*]]: index)
// CHECK:         %[[N:.*]] = tensor.dim %[[T]]
// CHECK:         %[[FITS:.*]] = arith.cmpi ult, %[[I]], %[[N]]
// CHECK:         subfloor.check %[[FITS]], shape_mismatch, "an index is out of bounds"
// CHECK:         tensor.extract
func.func @extract(%t: tensor<?xi32>, %i: index) -> i32 {
  %x = tensor.extract %t[%i] : tensor<?xi32>
  return %x : i32
}

// CHECK-LABEL: func @proven_by_types(
// CHECK-NOT:     subfloor.check
// CHECK:         return
func.func @proven_by_types(%t: tensor<6xi32>) -> (i32, tensor<?x3xi32>, tensor<2xi32>) {
  %five = arith.constant 5 : index
  %x = tensor.extract %t[%five] : tensor<6xi32>
  %rows = tensor.expand_shape %t [[0, 1]] output_shape [2, 3] : tensor<6xi32> into tensor<2x3xi32>
  %any = tensor.cast %rows : tensor<2x3xi32> to tensor<?x3xi32>
  %part = tensor.extract_slice %t[1] [2] [4] : tensor<6xi32> to tensor<2xi32>
  return %x, %any, %part : i32, tensor<?x3xi32>, tensor<2xi32>
}

// The check cannot stand within `in_parallel`.
// CHECK-LABEL: func @parallel(
// CHECK:         subfloor.check %{{.*}}, shape_mismatch, "a slice is out of bounds"
// CHECK-NEXT:    scf.forall.in_parallel
func.func @parallel(%t: tensor<?xi32>, %one: tensor<1xi32>) -> tensor<?xi32> {
  %r = scf.forall (%i) in (4) shared_outs(%out = %t) -> tensor<?xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
    }
  }
  return %r : tensor<?xi32>
}
