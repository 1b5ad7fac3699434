// RUN: oxide-opt %s -passes=affine-loop-fusion | oxide-filecheck %s --check-prefixes=CHECK,FUSE
// RUN: oxide-opt %s -passes='affine-loop-tile{tile-size=4}' | oxide-filecheck %s --check-prefixes=CHECK,TILE
// RUN: oxide-opt %s -passes=affine-parallelize | oxide-filecheck %s --check-prefixes=CHECK,PARALLEL
// RUN: oxide-opt %s -passes=loop-invariant-code-motion | oxide-filecheck %s --check-prefixes=CHECK,HOIST
// RUN: not oxide-opt %s -passes='affine-loop-tile{tile-size=0}' 2>&1 | grep 'tile-size must be from 1'

!m = memref<10x10xi32>

// Its one call passes different buffers.
// CHECK-LABEL: @distinct(
// FUSE-COUNT-2: affine.for
// FUSE-NOT: affine.for
// TILE: affine.for %[[I:.*]] = 0 to 10 step 4
// TILE-NEXT: affine.for %[[J:.*]] = 0 to 10 step 4
// TILE-NEXT: affine.for {{.*}}(%[[I]]) to min
// TILE-NEXT: affine.for {{.*}}(%[[J]]) to min
// PARALLEL-COUNT-4: affine.parallel
func.func private @distinct(%a: !m, %b: !m) {
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 10 {
      %x = affine.load %a[%j, %i] : !m
      affine.store %x, %b[%i, %j] : !m
    }
  }
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 10 {
      %x = affine.load %b[%i, %j] : !m
      %y = arith.muli %x, %x : i32
      affine.store %y, %b[%i, %j] : !m
    }
  }
  return
}

// CHECK-LABEL: @may_alias(
// TILE-NEXT: affine.for {{.*}} = 0 to 10 {
// PARALLEL-NOT: affine.parallel
func.func @may_alias(%a: !m, %b: !m) {
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 10 {
      %x = affine.load %a[%j, %i] : !m
      affine.store %x, %b[%i, %j] : !m
    }
  }
  %new = memref.alloc() : !m
  call @distinct(%a, %new) : (!m, !m) -> ()
  return
}

// CHECK-LABEL: @evens_from_odds(
// PARALLEL-NEXT: affine.parallel
func.func @evens_from_odds(%m: memref<?xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %x = affine.load %m[%i * 2 + 3] : memref<?xi32>
    affine.store %x, %m[%i * 2] : memref<?xi32>
  }
  return
}

// CHECK-LABEL: @no_fusion_of_a_read_ahead(
// FUSE-COUNT-2: affine.for
func.func @no_fusion_of_a_read_ahead(%m: memref<11xi32>, %x: i32) {
  affine.for %i = 0 to 10 {
    affine.store %x, %m[%i] : memref<11xi32>
  }
  affine.for %i = 0 to 10 {
    %y = affine.load %m[%i + 1] : memref<11xi32>
    affine.store %y, %m[%i] : memref<11xi32>
  }
  return
}

// A division may be by zero, in a loop that never runs.
// CHECK-LABEL: @invariants(
// HOIST-NEXT: arith.muli
// HOIST-NEXT: affine.for
// HOIST-NEXT: arith.divsi
func.func @invariants(%m: memref<?xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to %n {
    %square = arith.muli %x, %x : i32
    %quotient = arith.divsi %square, %x : i32
    affine.store %quotient, %m[%i] : memref<?xi32>
  }
  return
}
