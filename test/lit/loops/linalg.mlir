// RUN: oxide-opt %s -passes=linalg-generalize-named-ops | oxide-filecheck %s --check-prefix=GENERIC
// RUN: oxide-opt %s -passes=linalg-fuse-elementwise-ops | oxide-filecheck %s --check-prefix=FUSE
// RUN: oxide-opt %s -passes='linalg-tile{tile-size=4}' | oxide-filecheck %s --check-prefix=TILE
// RUN: oxide-opt %s -passes=convert-linalg-to-affine-loops | oxide-filecheck %s --check-prefix=AFFINE

!m = tensor<8x6xf32>

// FUSE-LABEL: @into_a_reduction
// FUSE-NOT: linalg.exp
// FUSE: linalg.generic {{.*}} ins(%arg0 : tensor<6x8xf32>) outs(%arg1
// FUSE: math.exp
// FUSE-NOT: math.exp
// FUSE: arith.mulf
// FUSE-NEXT: arith.addf
// FUSE-NOT: linalg.generic
func.func @into_a_reduction(%a: tensor<6x8xf32>, %sums: tensor<8xf32>) -> tensor<8xf32> {
  %empty = tensor.empty() : !m
  %turned = linalg.transpose ins(%a : tensor<6x8xf32>) outs(%empty : !m) permutation = [1, 0]
  %raised = linalg.exp ins(%turned : !m) outs(%empty : !m) -> !m
  %squared = linalg.mul ins(%raised, %raised : !m, !m) outs(%empty : !m) -> !m
  %total = linalg.reduce { arith.addf } ins(%squared : !m) outs(%sums : tensor<8xf32>) dimensions = [1]
  return %total : tensor<8xf32>
}

// FUSE-LABEL: @no_fusion_of_a_result
// FUSE: linalg.exp
// FUSE: linalg.mul
func.func @no_fusion_of_a_result(%a: !m) -> (!m, !m) {
  %raised = linalg.exp ins(%a : !m) outs(%a : !m) -> !m
  %squared = linalg.mul ins(%raised, %raised : !m, !m) outs(%a : !m) -> !m
  return %raised, %squared : !m, !m
}

// GENERIC: affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4, d2 * 2 + d5, d3)>
// GENERIC-LABEL: @pooling
// GENERIC: linalg.generic
// GENERIC: arith.maximumf
// TILE-LABEL: @pooling
// TILE: scf.for %[[H:[a-z0-9]+]] =
// TILE: affine.min
// TILE: memref.subview %arg0
// TILE: linalg.pooling_nhwc_max {{.*}} outs({{.*}} : memref<1x?x1x1xf32
// AFFINE-LABEL: @pooling
// AFFINE-COUNT-6: affine.for
// AFFINE: affine.load %arg0[%arg3, %arg4 * 2 + %arg7, %arg5 * 2 + %arg8, %arg6]
func.func @pooling(%in: memref<1x12x2x1xf32>, %window: memref<2x2xf32>, %out: memref<1x6x1x1xf32>) {
  linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
    ins(%in, %window : memref<1x12x2x1xf32>, memref<2x2xf32>) outs(%out : memref<1x6x1x1xf32>)
  return
}

// TILE-LABEL: @no_tiling_in_place
// TILE-NEXT: linalg.transpose
func.func @no_tiling_in_place(%m: memref<8x8xf32>) {
  linalg.transpose ins(%m : memref<8x8xf32>) outs(%m : memref<8x8xf32>) permutation = [1, 0]
  return
}
