// Passes and options as MLIR's pipelines write them.

// RUN: for pass in affine-loop-fusion affine-loop-tile affine-parallelize linalg-tile convert-parallel-loops-to-gpu; do \
// RUN:   oxide-opt %s -$pass -o %t.whole; not diff -q %t.whole <(oxide-opt %s); \
// RUN:   oxide-opt %s -pass-pipeline="builtin.module(func.func($pass))" -verify-roundtrip | diff - %t.whole; \
// RUN:   oxide-opt %s -pass-pipeline="builtin.module(llvm.func($pass))" | diff - <(oxide-opt %s); \
// RUN: done

// RUN: oxide-opt %s -convert-ub-to-llvm | grep llvm.mlir.poison
// RUN: oxide-opt %s -strip-debuginfo -mlir-print-debuginfo | not grep 'loc("'

// RUN: oxide-opt %s -llvm-request-c-wrappers -cpu-pipeline | oxide-filecheck %s --check-prefix=C
// RUN: exits 2 oxide-opt %s -cpu-pipeline=fast 2>&1 | grep 'has no options'
// C-DAG: llvm.call @_mlir_ciface_declared(
// C-DAG: llvm.func @_mlir_ciface_product(

// RUN: oxide-opt %s -inline='default-pipeline=""' -inline="default-pipeline=''" | diff - <(oxide-opt %s -inline)
// RUN: exits 2 oxide-opt %s -inline=default-pipeline=canonicalize 2>&1 | grep "takes ''"

// RUN: oxide-opt %s -one-shot-bufferize='allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map' \
// RUN:   | diff - <(oxide-opt %s -one-shot-bufferize)
// RUN: exits 2 oxide-opt %s -one-shot-bufferize=unknown-type-conversion=fully-dynamic-layout-map 2>&1 | grep 'takes identity-layout-map'

// A tile's bound names its start twice, and the text of affine.parallel gives each mention an operand.
// RUN: oxide-opt %s -affine-loop-tile -affine-parallelize -verify-roundtrip | grep 'affine.parallel.*min('

func.func private @declared(memref<?xf32>)

func.func @loops(%n: index) -> memref<?xf32> {
  %buffer = memref.alloc(%n) : memref<?xf32>
  %one = arith.constant 1.0 : f32
  affine.for %i = 0 to %n {
    affine.store %one, %buffer[%i] : memref<?xf32>
  }
  affine.for %i = 0 to %n {
    %old = affine.load %buffer[%i] : memref<?xf32>
    %new = arith.addf %old, %one : f32
    affine.store %new, %buffer[%i] : memref<?xf32>
  }
  call @declared(%buffer) : (memref<?xf32>) -> ()
  return %buffer : memref<?xf32>
}

func.func @product(%a: tensor<64x64xf32>, %sums: tensor<64x64xf32>) -> (tensor<64x64xf32>, i32) {
  %product = linalg.matmul ins(%a, %a : tensor<64x64xf32>, tensor<64x64xf32>) outs(%sums : tensor<64x64xf32>) -> tensor<64x64xf32>
  %unset = ub.poison : i32
  return %product, %unset : tensor<64x64xf32>, i32
}
