// A program with no Subfloor op in it. See docs/pipelines.md.

func.func @buckets(%keys: memref<?xi32>, %count: i32, %out: memref<?xi32>) {
  linalg.map ins(%keys : memref<?xi32>) outs(%out : memref<?xi32>)
    (%key: i32, %old: i32) {
      %bucket = arith.remui %key, %count : i32
      linalg.yield %bucket : i32
    }
  return
}

func.func private @printMemrefI32(memref<*xi32>)
memref.global "private" constant @keys : memref<3xi32> = dense<[7, 1999, 4000000123]>

func.func @main() {
  %count = arith.constant 1000 : i32
  %three = arith.constant 3 : index
  %static = memref.get_global @keys : memref<3xi32>
  %keys = memref.cast %static : memref<3xi32> to memref<?xi32>
  %out = memref.alloca(%three) : memref<?xi32>
  call @buckets(%keys, %count, %out) : (memref<?xi32>, i32, memref<?xi32>) -> ()
  %unranked = memref.cast %out : memref<?xi32> to memref<*xi32>
  call @printMemrefI32(%unranked) : (memref<*xi32>) -> ()
  return
}
