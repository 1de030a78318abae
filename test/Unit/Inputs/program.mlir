// For RuntimeTest.cpp: (a // b // b, zeros(n)), with temporaries that are alive
// when an error strikes.
!ints = tensor<?xi32>

func.func @main(%a: !ints, %b: !ints, %n: index) -> (!ints, !ints) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %length = tensor.dim %a, %c0 : !ints
  %two = arith.constant 2 : index
  %trips = arith.minsi %length, %two : index
  %quotient = scf.for %i = %c0 to %trips step %c1 iter_args(%x = %a) -> !ints {
    %next = subfloor.floordiv %x, %b : !ints, !ints -> !ints
    scf.yield %next : !ints
  }
  %zeros = subfloor.empty sizes(%n : index) : !ints
  return %quotient, %zeros : !ints, !ints
}
