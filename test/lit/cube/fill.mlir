// A fill of the output becomes each sum's first value, so that such a kernel can use tensor cores.

// RUN: cube-opt %s --split-input-file -passes=tile-to-cube | oxide-filecheck %s

// RUN: sed '/^\/\/ -----/q' %s > kernel.mlir
// RUN: export launch='--kernel set --arg f16[35,19]=iota --arg f16[19,21]=iota --arg f32[35,21]=iota'
// RUN: run-kernel kernel.mlir $launch --grid 1 --block 1 > wanted.txt
// RUN: cube-opt kernel.mlir -passes=tile-to-cube,cube-to-loops | run-kernel - $launch --grid 1 --block 1 | diff - wanted.txt
// RUN: cube-opt kernel.mlir -passes=tile-to-cube,cube-to-nvvm | run-kernel - $launch --grid 2 --block 64 | diff - wanted.txt

// CHECK-LABEL: func.func @set(
// CHECK-NOT: linalg.
func.func @set(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) attributes {gpu.kernel} {
  %first = arith.constant 3.0 : f32
  linalg.fill ins(%first : f32) outs(%c : memref<?x?xf32>)
  linalg.matmul ins(%a, %b : memref<?x?xf16>, memref<?x?xf16>) outs(%c : memref<?x?xf32>)
  return
}

// -----

// CHECK-LABEL: func.func @leaves_a_fill_that_is_read(
// CHECK: linalg.fill
func.func @leaves_a_fill_that_is_read(%a: memref<4x4xf32>, %c: memref<4x4xf32>, %x: f32, %i: index) -> f32 {
  linalg.fill ins(%x : f32) outs(%c : memref<4x4xf32>)
  %seen = memref.load %c[%i, %i] : memref<4x4xf32>
  linalg.matmul ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%c : memref<4x4xf32>)
  return %seen : f32
}

// CHECK-LABEL: func.func @leaves_a_fill_with_its_own_region(
// CHECK: linalg.fill
func.func @leaves_a_fill_with_its_own_region(%a: memref<4x4xf32>, %c: memref<4x4xf32>, %x: f32) {
  "linalg.fill"(%x, %c) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%new: f32, %old: f32):
    linalg.yield %old : f32
  }) : (f32, memref<4x4xf32>) -> ()
  linalg.matmul ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%c : memref<4x4xf32>)
  return
}
