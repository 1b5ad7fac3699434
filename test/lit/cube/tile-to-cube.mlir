// RUN: cube-opt %s -passes=tile-to-cube -o tiled.mlir
// RUN: oxide-filecheck %s --input-file tiled.mlir
// RUN: cube-opt tiled.mlir --print-op-generic | cube-opt | diff - tiled.mlir
// RUN: cube-opt tiled.mlir -passes=cube-to-loops | oxide-opt | not grep -F 'cube.tile'

// CHECK-LABEL: func.func @dynamic(
// CHECK: scf.for
// CHECK:   %[[OUT:.*]] = memref.subview
// CHECK:   %[[FIRST:.*]] = cube.load %[[OUT]] pad {{.*}} -> !cube.tile<16x16xi32, acc>
// CHECK:   %[[LAST:.*]] = scf.for {{.*}} iter_args(%[[SUM:.*]] = %[[FIRST]])
// CHECK:     %[[A:.*]] = cube.load {{.*}} -> !cube.tile<16x16xi8, lhs>
// CHECK:     %[[B:.*]] = cube.load {{.*}} -> !cube.tile<16x16xi8, rhs>
// CHECK:     cube.matmul %[[A]], %[[B]], %[[SUM]]
// CHECK:   cube.store %[[LAST]], %[[OUT]]
// CHECK: } {cube.over_tiles}
func.func @dynamic(%a: memref<?x?xi8, strided<[?, ?], offset: ?>>, %b: memref<?x5xi8>, %c: memref<?x5xi32>) {
  linalg.matmul ins(%a, %b : memref<?x?xi8, strided<[?, ?], offset: ?>>, memref<?x5xi8>) outs(%c : memref<?x5xi32>)
  return
}

// CHECK-LABEL: func.func @leaves_other_types_casts_and_bodies(
// CHECK-COUNT-4: linalg.matmul
// CHECK-NOT: cube.
func.func @leaves_other_types_casts_and_bodies(%wide: memref<4x4xf64>, %bytes: memref<4x4xi8>, %words: memref<4x4xi32>) {
  linalg.matmul ins(%wide, %wide : memref<4x4xf64>, memref<4x4xf64>) outs(%wide : memref<4x4xf64>)
  linalg.matmul ins(%bytes, %words : memref<4x4xi8>, memref<4x4xi32>) outs(%words : memref<4x4xi32>)
  linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%bytes, %bytes : memref<4x4xi8>, memref<4x4xi8>) outs(%words : memref<4x4xi32>)
  "linalg.matmul"(%words, %words, %words) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%a: i32, %b: i32, %c: i32):
    %sum = arith.addi %a, %b : i32
    %least = arith.minsi %c, %sum : i32
    linalg.yield %least : i32
  }) : (memref<4x4xi32>, memref<4x4xi32>, memref<4x4xi32>) -> ()
  return
}
