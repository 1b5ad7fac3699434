// `--call` on tensors and memrefs. Each kind of kernel, with dynamic shapes and ragged edges, gives what the CPU does.

// RUN: agree() { oxide-run %s "$@" > %t && oxide-run %s "$@" --device=virtual --no-fma | diff %t -; }
// RUN: agree --call product --arg 'f32[70x33]=iota' --arg 'f32[33x5]=iota' --arg 'f32[70x5]=all:1'
// RUN: agree --call product --arg 'f32[0x3]' --arg 'f32[3x5]' --arg 'f32[0x5]'
// RUN: agree --call product --arg 'f32[2x0]' --arg 'f32[0x5]' --arg 'f32[2x5]=iota'
// RUN: agree --call halves --arg 'f16[2x19x35]=iota' --arg 'f16[2x35x3]=iota' --arg 'f32[2x19x3]=iota'
// RUN: agree --call small_halves --arg 'f16[3x2]=iota' --arg 'f16[2x70]=iota' --arg 'f16[3x70]=all:1'
// RUN: agree --call centred --arg 'i32[3x1000]=iota'

// RUN: oxide-run %s --call centred --arg 'i32[2x2]=1,2,5,3' --save result1=%t.npy --device=virtual | oxide-filecheck %s
// RUN: oxide-run %s --call negate --arg @%t.npy --device=virtual | oxide-filecheck %s --check-prefix=SAVED
// RUN: exits 2 oxide-run %s --call negate --arg 'i32[2]' --save result=%t.npy
// RUN: not oxide-run %s --call negate --arg 'f32[2]' 2>&1 | grep 'needs elements of type i32'

// CHECK: -1 0 0 -2
// CHECK-NEXT: 2 5
// SAVED: -2 -5

!m = tensor<?x?xf32>

func.func @product(%a: !m, %b: !m, %c: !m) -> !m {
  %sum = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
  return %sum : !m
}

func.func @halves(%a: memref<?x?x?xf16>, %b: memref<?x?x?xf16>, %c: memref<?x?x?xf32>) {
  linalg.batch_matmul ins(%a, %b : memref<?x?x?xf16>, memref<?x?x?xf16>) outs(%c : memref<?x?x?xf32>)
  return
}

func.func @small_halves(%a: memref<3x2xf16>, %b: memref<2x70xf16>, %c: memref<3x70xf16>) {
  linalg.matmul ins(%a, %b : memref<3x2xf16>, memref<2x70xf16>) outs(%c : memref<3x70xf16>)
  return
}

func.func @centred(%t: tensor<?x?xi32>) -> (tensor<?x?xi32>, tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %rows = tensor.dim %t, %c0 : tensor<?x?xi32>
  %zeros = tensor.splat %zero[%rows] : tensor<?xi32>
  %greatest = linalg.reduce { arith.maxsi } ins(%t : tensor<?x?xi32>) outs(%zeros : tensor<?xi32>) dimensions = [1]
  %spread = linalg.broadcast ins(%greatest : tensor<?xi32>) outs(%t : tensor<?x?xi32>) dimensions = [1]
  %rest = arith.subi %t, %spread : tensor<?x?xi32>
  return %rest, %greatest : tensor<?x?xi32>, tensor<?xi32>
}

func.func @negate(%m: memref<?xi32>) {
  %zero = arith.constant 0 : i32
  linalg.map outs(%m : memref<?xi32>) (%x: i32) {
    %y = arith.subi %zero, %x : i32
    linalg.yield %y : i32
  }
  return
}
