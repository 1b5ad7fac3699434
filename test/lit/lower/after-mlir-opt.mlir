// Ops that only MLIR's own passes make.
// RUN: oxide-opt %s -verify-roundtrip | oxide-filecheck %s
// RUN: oxide-run %s | grep -x 1062
// RUN: oxide-opt %s -passes='default<O2>,lower-to-llvm' --check-semantics -o /dev/null
// RUN: sed 's/<2xi32/<3xi32/g; s/\[3, 2]/1/' %s | not oxide-opt 2>&1 | grep 'needs a shape of one integer for each'

memref.global constant @numbers : memref<6xi32> = dense<[1, 2, 3, 4, 5, 6]>
memref.global constant @shape : memref<2xi32> = dense<[3, 2]>

// CHECK: memref.reshape %{{.*}}(%{{.*}}) : (memref<6xi32>, memref<2xi32>) -> memref<?x?xi32>
// CHECK: bufferization.clone %{{.*}} : memref<?x?xi32> to memref<?x?xi32>
// CHECK: %{{.*}}:2 = bufferization.dealloc (%{{.*}} : {{.*}}) if (%{{.*}}) retain (%{{.*}} : {{.*}})
// CHECK: bufferization.dealloc (%{{.*}} : memref<?x?xi32>) if (%{{[^ ]*}}){{$}}
func.func @main() -> i32 {
  %numbers = memref.get_global @numbers : memref<6xi32>
  %shape = memref.get_global @shape : memref<2xi32>
  %rows = memref.reshape %numbers(%shape) : (memref<6xi32>, memref<2xi32>) -> memref<?x?xi32>
  %kept = bufferization.clone %rows : memref<?x?xi32> to memref<?x?xi32>
  %twice = bufferization.clone %rows : memref<?x?xi32> to memref<?x?xi32>
  %true = arith.constant true
  %false = arith.constant false
  %owned:2 = bufferization.dealloc (%twice, %kept, %twice, %rows : memref<?x?xi32>, memref<?x?xi32>, memref<?x?xi32>, memref<?x?xi32>)
    if (%true, %true, %true, %false) retain (%kept, %numbers : memref<?x?xi32>, memref<6xi32>)
  %ten = arith.constant 10 : i32
  %first = arith.extui %owned#0 : i1 to i32
  %second = arith.extui %owned#1 : i1 to i32
  %tens = arith.muli %first, %ten : i32
  %start = arith.addi %tens, %second : i32
  %digits = affine.for %i loc("a.mlir":1:2) = 0 to 2 iter_args(%so_far = %start) -> i32 {
    %digit = affine.load %kept[2 - %i * 2, 1] : memref<?x?xi32>
    %shifted = arith.muli %so_far, %ten : i32
    %next = arith.addi %shifted, %digit : i32
    affine.yield %next : i32
  }
  bufferization.dealloc (%kept : memref<?x?xi32>) if (%owned#0)
  return %digits : i32
}
