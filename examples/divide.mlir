func.func @divide(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %q = subfloor.floordiv %a, %b : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %q : tensor<?xi32>
}
