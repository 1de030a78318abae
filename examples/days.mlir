// Unix times to days since 1970. Rounding down keeps earlier times in the right
// day: one second before 1970 is day -1, where C's `/` gives 0.
func.func @main(%seconds: tensor<?xi64>) -> tensor<?xi64> {
  %week = subfloor.fill_constant value(604800) : tensor<i64>
  %seven = subfloor.fill_constant value(7) : tensor<i64>
  %day = subfloor.floordiv %week, %seven : tensor<i64>, tensor<i64> -> tensor<i64>
  %days = subfloor.floordiv %seconds, %day : tensor<?xi64>, tensor<i64> -> tensor<?xi64>
  return %days : tensor<?xi64>
}
