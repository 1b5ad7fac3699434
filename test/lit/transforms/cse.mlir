// RUN: oxide-opt %s -passes=cse --verify-analyses --allow-unregistered-dialect | oxide-filecheck %s

// CHECK-LABEL: func.func @repeats
// CHECK-NEXT:    %[[SUM:.*]] = arith.addi
// CHECK-NEXT:    %[[A:.*]] = arith.subi %[[SUM]], %arg0
// CHECK-NEXT:    %[[B:.*]] = arith.subi %arg0, %[[SUM]]
// CHECK-NEXT:    %[[C:.*]] = arith.addi %arg0, %arg1 overflow<nsw>
// CHECK-NEXT:    return %[[A]], %[[A]], %[[B]], %[[C]]
func.func @repeats(%a: i32, %b: i32) -> (i32, i32, i32, i32) {
  %x = arith.addi %a, %b : i32
  %y = arith.addi %b, %a : i32
  %p = arith.subi %x, %a : i32
  %q = arith.subi %y, %a : i32
  %r = arith.subi %a, %y : i32
  %s = arith.addi %a, %b overflow<nsw> : i32
  return %p, %q, %r, %s : i32, i32, i32, i32
}

// CHECK-LABEL: func.func @only_from_dominators
// CHECK-NEXT:    %[[SUM:.*]] = arith.addi
// CHECK:       ^bb1:
// CHECK-NEXT:    arith.muli %[[SUM]], %[[SUM]]
// CHECK:       ^bb2:
// CHECK-NEXT:    arith.muli %[[SUM]], %[[SUM]]
func.func @only_from_dominators(%c: i1, %a: i32) -> i32 {
  %x = arith.addi %a, %a : i32
  cf.cond_br %c, ^left, ^right
^left:
  %y = arith.addi %a, %a : i32
  %p = arith.muli %y, %y : i32
  return %p : i32
^right:
  %q = arith.muli %x, %x : i32
  return %q : i32
}

// CHECK-LABEL: func.func @loads
// CHECK-NEXT:    %[[X:.*]] = memref.load
// CHECK-NEXT:    scf.if
// CHECK-NEXT:      memref.store %[[X]]
// CHECK:         %[[Y:.*]] = memref.load
// CHECK-NEXT:    nvvm.barrier0
// CHECK-NEXT:    %[[Z:.*]] = memref.load
// CHECK-NEXT:    return %[[Y]], %[[Z]]
func.func @loads(%c: i1, %m: memref<i32>, %other: memref<i32>) -> (i32, i32) {
  %w = memref.load %m[] : memref<i32>
  %x = memref.load %m[] : memref<i32>
  scf.if %c {
    memref.store %x, %other[] : memref<i32>
  }
  %y = memref.load %m[] : memref<i32>
  nvvm.barrier0
  %z = memref.load %m[] : memref<i32>
  return %y, %z : i32, i32
}

// CHECK-LABEL: func.func @leaves_loads_in_loops
// CHECK-COUNT-3: memref.load
func.func @leaves_loads_in_loops(%c: i1, %n: index, %m: memref<index>) {
  %x = memref.load %m[] : memref<index>
  cf.br ^loop
^loop:
  %y = memref.load %m[] : memref<index>
  scf.for %i = %n to %x step %y {
    %z = memref.load %m[] : memref<index>
    memref.store %i, %m[] : memref<index>
  }
  cf.cond_br %c, ^loop, ^done
^done:
  return
}

// CHECK-LABEL: func.func @leaves_allocations_warp_ops_and_unknown_regions
// CHECK-COUNT-2: memref.alloca
// CHECK-COUNT-2: nvvm.shfl.sync
// CHECK-COUNT-2: arith.constant
func.func @leaves_allocations_warp_ops_and_unknown_regions(%a: i32) {
  %m = memref.alloca() : memref<i32>
  %n = memref.alloca() : memref<i32>
  %x = nvvm.shfl.sync bfly %a, %a, %a, %a : i32 -> i32
  %y = nvvm.shfl.sync bfly %a, %a, %a, %a : i32 -> i32
  %one = arith.constant 1 : i32
  "toy.isolated"() ({
    %again = arith.constant 1 : i32
    "toy.end"(%again) : (i32) -> ()
  }) : () -> ()
  return
}
