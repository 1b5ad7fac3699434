// Matmuls with casts, a transposed input and a broadcast one.

memref.global "private" constant @a : memref<3x2xi8> = dense<[[1, -1], [2, -2], [3, -3]]>
memref.global "private" constant @b : memref<3xi16> = dense<[1, 10, 100]>

#transposed = affine_map<(m, n, k) -> (k, m)>
#broadcast = affine_map<(m, n, k) -> (k)>
#output = affine_map<(m, n, k) -> (m, n)>

func.func @casts() {
  %c1 = arith.constant 1 : index
  %half = arith.constant 0.5 : f32
  %a = memref.get_global @a : memref<3x2xi8>
  %b = memref.get_global @b : memref<3xi16>
  %c = memref.alloca() : memref<2x2xf32>
  linalg.fill ins(%half : f32) outs(%c : memref<2x2xf32>)
  linalg.matmul indexing_maps = [#transposed, #broadcast, #output]
    ins(%a, %b : memref<3x2xi8>, memref<3xi16>) outs(%c : memref<2x2xf32>)
  %0 = memref.load %c[%c1, %c1] : memref<2x2xf32>
  %want1 = arith.constant -320.5 : f32
  %ok1 = arith.cmpf oeq, %0, %want1 : f32
  cf.assert %ok1, "expected -320.5"
  linalg.matmul indexing_maps = [#transposed, #broadcast, #output] {cast = #linalg.type_fn<cast_unsigned>}
    ins(%a, %b : memref<3x2xi8>, memref<3xi16>) outs(%c : memref<2x2xf32>)
  %1 = memref.load %c[%c1, %c1] : memref<2x2xf32>
  %want2 = arith.constant 27774.5 : f32
  %ok2 = arith.cmpf oeq, %1, %want2 : f32
  cf.assert %ok2, "expected 27774.5"
  return
}

func.func @main() -> i32 {
  call @casts() : () -> ()
  %done = arith.constant 0 : i32
  return %done : i32
}
