// Tiles give the plain loops' result, bit for bit, on ragged, transposed and empty matrices.

// RUN: cube-opt %s -passes=tile-to-cube,cube-to-loops -o loops.mlir
// RUN: not grep -E 'linalg.matmul|cube.matmul' loops.mlir
// RUN: for sizes in '17 33 18' '16 16 16' '1 5 1' '2 0 3'; do \
// RUN:   read m k n <<< "$sizes"; \
// RUN:   launch="--grid 1 --block 1 --arg i8[$k,$m]=iota --arg i8[$k,$n]=iota --arg i32[$m,$n]=iota"; \
// RUN:   run-kernel %s --kernel integers $launch > wanted.txt || exit 1; \
// RUN:   run-kernel loops.mlir --kernel integers $launch | diff - wanted.txt || exit 1; \
// RUN: done

// Padding must not turn a sum of -0.0 into 0.0.
// RUN: run-kernel loops.mlir --kernel floats --grid 1 --block 1 --arg 'f32[1]=-1' --arg 'f32[1]=0' --arg 'f32[1]=-0.0' \
// RUN:   | tail -1 | grep -e '^-0'

// RUN: export program=%root/test/corpus/mlir/linalg_matmul_strided_subviews.mlir
// RUN: sed -n 's,^// EXPECT: ,,p' "$program" > wanted.txt
// RUN: cube-opt "$program" -passes=tile-to-cube,cube-to-loops,lower-to-llvm | oxide-run - | diff - wanted.txt

// The dialect's own lowering also serves lower-to-llvm alone.
// RUN: cube-opt "$program" -passes=tile-to-cube,lower-to-llvm | oxide-run - | diff - wanted.txt

func.func @integers(%a: memref<?x?xi8>, %b: memref<?x?xi8>, %c: memref<?x?xi32>) attributes {gpu.kernel} {
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
    ins(%a, %b : memref<?x?xi8>, memref<?x?xi8>) outs(%c : memref<?x?xi32>)
  return
}

func.func @floats(%a: memref<1x1xf32>, %b: memref<1x1xf32>, %c: memref<1x1xf32>) attributes {gpu.kernel} {
  linalg.matmul ins(%a, %b : memref<1x1xf32>, memref<1x1xf32>) outs(%c : memref<1x1xf32>)
  return
}
