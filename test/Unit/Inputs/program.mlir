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

// Divides `a` by `b` before and after each of `n` nested calls.
func.func @recurse(%a: !ints, %b: !ints, %n: index) -> !ints {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %isLast = arith.cmpi eq, %n, %c0 : index
  %result = scf.if %isLast -> !ints {
    scf.yield %a : !ints
  } else {
    %left = arith.subi %n, %c1 : index
    %first = subfloor.floordiv %a, %b : !ints, !ints -> !ints
    %inner = func.call @recurse(%first, %b, %left) : (!ints, !ints, index) -> !ints
    %next = subfloor.floordiv %inner, %b : !ints, !ints -> !ints
    scf.yield %next : !ints
  }
  return %result : !ints
}
