!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %tiles, %loops = transform.structured.tile_using_for %ops tile_sizes [64] : (!op) -> (!op, !op)
    transform.structured.vectorize %tiles vector_sizes [64] : !op
    transform.yield
  }
}
