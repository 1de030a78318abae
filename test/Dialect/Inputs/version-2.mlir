// Frozen, with version-2.mlirbc: what version 2 of the dialect added.
func.func @division(%a: tensor<?xi8>, %n: i8, %holds: i1) -> (tensor<?xi8> {subfloor.dtype = "uint8"}) {
  %0:2 = subfloor.divmod %a, %n : tensor<?xi8>, i8 -> tensor<?xi8>
  %1:2 = subfloor.divmod %n, %a rounding(trunc) : i8, tensor<?xi8> -> tensor<?xi8>
  %2:2 = subfloor.divmod %a, %a dtype(uint8) rounding(ceil) on_zero(zero) broadcast(static) : tensor<?xi8>, tensor<?xi8> -> tensor<?xi8>
  %3 = subfloor.floordiv %a, %a broadcast(static) : tensor<?xi8>, tensor<?xi8> -> tensor<?xi8>
  subfloor.check %holds, division_by_zero, "first"
  subfloor.check %holds, shape_mismatch, "second"
  subfloor.check %holds, bad_extent, "third"
  subfloor.check %holds, value_does_not_fit, "fourth"
  return %3 : tensor<?xi8>
}
