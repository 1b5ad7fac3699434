// What varies with an affine loop stays a dimension, as MLIR's verifier demands.
// REQUIRES: mlir-opt-22
// RUN: oxide-opt %s -fold-memref-alias-ops -canonicalize=test-convergence -o %t.mlir
// RUN: oxide-filecheck %s < <(oxide-opt %t.mlir --print-local-scope)
// RUN: mlir-opt-22 %t.mlir -o /dev/null
// RUN: oxide-run %s | grep -x 9
// RUN: oxide-run %t.mlir | grep -x 9

// CHECK: affine.for %[[I:[a-z0-9]+]]
// CHECK: affine.apply affine_map<(d0)[s0] -> (d0 * 2 + s0 * 2)>(%[[I]])[%arg1]
// CHECK: affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%[[I]])[%arg1]
func.func @fill(%buffer: memref<16xindex>, %start: index) {
  %view = memref.subview %buffer[%start] [4] [1] : memref<16xindex> to memref<4xindex, strided<[1], offset: ?>>
  affine.for %i = 0 to 4 {
    %sum = affine.apply affine_map<(d0)[s0] -> (s0 + d0)>(%i)[%start]
    %twice = affine.apply affine_map<(d0) -> (d0 * 2)>(%sum)
    memref.store %twice, %view[%i] : memref<4xindex, strided<[1], offset: ?>>
  }
  return
}

func.func @main() -> i32 {
  %buffer = memref.alloca() : memref<16xindex>
  %start = arith.constant 2 : index
  call @fill(%buffer, %start) : (memref<16xindex>, index) -> ()
  %element = affine.load %buffer[4] : memref<16xindex>
  %narrow = arith.index_cast %element : index to i32
  %one = arith.constant 1 : i32
  %result = arith.addi %narrow, %one : i32
  return %result : i32
}
