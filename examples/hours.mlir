func.func @main(%times: tensor<?xi32>, %length: i32) -> tensor<?xi32> {
  %day = subfloor.fill_constant value(24) : tensor<i32>
  %hours = subfloor.floordiv %times, %length : tensor<?xi32>, i32 -> tensor<?xi32>
  %days, %hour = subfloor.divmod %hours, %day : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
  return %hour : tensor<?xi32>
}
