// RUN: oxide-opt %s -passes=dce --verify-analyses --allow-unregistered-dialect | oxide-filecheck %s

// CHECK-LABEL: func.func @unused
// CHECK-NEXT:    return
func.func @unused(%p: i32, %buffer: memref<i32>) {
  %sum = arith.addi %p, %p : i32
  %x = memref.load %buffer[] : memref<i32>
  %quotient = arith.divsi %sum, %x : i32
  %fresh = memref.alloc() : memref<4xf32>
  return
}

// CHECK-LABEL: func.func @cycle_through_an_argument
// CHECK-NEXT:    cf.br ^bb1{{$}}
// CHECK-NEXT:  ^bb1:
// CHECK-NEXT:    cf.cond_br %arg0, ^bb1, ^bb2
func.func @cycle_through_an_argument(%c: i1, %a: i32) {
  cf.br ^loop(%a : i32)
^loop(%p: i32):
  %next = arith.addi %p, %p : i32
  cf.cond_br %c, ^loop(%next : i32), ^done
^done:
  return
}

// CHECK-LABEL: func.func @cycle_through_a_loop
// CHECK-NEXT:    %[[R:.*]] = scf.for {{.*}} iter_args(%[[KEPT:.*]] = %arg2) -> (f32) {
// CHECK-NEXT:      %[[NEXT:.*]] = arith.mulf %[[KEPT]], %[[KEPT]]
// CHECK-NEXT:      scf.yield %[[NEXT]] : f32
// CHECK:         return %[[R]]
func.func @cycle_through_a_loop(%n: index, %a: i32, %b: f32) -> f32 {
  %r:2 = scf.for %i = %n to %n step %n iter_args(%dead = %a, %kept = %b) -> (i32, f32) {
    %x = arith.addi %dead, %dead : i32
    %y = arith.mulf %kept, %kept : f32
    scf.yield %x, %y : i32, f32
  }
  return %r#1 : f32
}

// CHECK-LABEL: func.func @idle_regions
// CHECK-NEXT:    return
func.func @idle_regions(%c: i1, %n: index) {
  scf.for %i = %n to %n step %n {
    scf.if %c {
      %x = arith.addi %i, %i : index
    }
  }
  return
}

// CHECK-LABEL: func.func @unreachable_self_use
// CHECK-NEXT:    return
// CHECK-NEXT:  }
func.func @unreachable_self_use(%buffer: memref<i32>) {
  return
^never:
  %own = arith.addi %own, %own : i32
  memref.store %own, %buffer[] : memref<i32>
  cf.br ^never
}

// CHECK-LABEL: func.func @leaves_effects
// CHECK-NEXT:    cf.assert
// CHECK-NEXT:    llvm.load volatile
// CHECK-NEXT:    nvvm.shfl.sync
// CHECK-NEXT:    "toy.unknown"
// CHECK-NEXT:    call @leaves_effects
// CHECK-NEXT:    scf.while
func.func @leaves_effects(%c: i1, %p: !llvm.ptr, %a: i32) {
  cf.assert %c, "failed"
  %x = llvm.load volatile %p : !llvm.ptr -> i32
  %y = nvvm.shfl.sync bfly %a, %a, %a, %a : i32 -> i32
  %z = "toy.unknown"() : () -> i32
  call @leaves_effects(%c, %p, %a) : (i1, !llvm.ptr, i32) -> ()
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}

// CHECK-LABEL: func.func @leaves_what_an_unknown_branch_may_pass
// CHECK:         cf.br ^bb2(%arg0 : i32)
func.func @leaves_what_an_unknown_branch_may_pass(%a: i32) {
  "toy.branch"(%a)[^then, ^join] : (i32) -> ()
^then:
  cf.br ^join(%a : i32)
^join(%unused: i32):
  return
}

// CHECK-LABEL: llvm.func @keeps_a_region_that_returns
// CHECK:         scf.execute_region
// CHECK:           llvm.return %arg1
llvm.func @keeps_a_region_that_returns(%early: i1, %a: i32, %b: i32) -> i32 {
  scf.execute_region {
    llvm.cond_br %early, ^leave, ^stay
  ^leave:
    llvm.return %a : i32
  ^stay:
    scf.yield
  }
  llvm.return %b : i32
}

// CHECK-LABEL: func.func @keeps_only_the_region_that_may_not_end
// CHECK-NEXT:    scf.if
// CHECK:           cf.cond_br %arg0, ^bb1, ^bb2
// CHECK-NOT:     scf.execute_region
// CHECK:         return
func.func @keeps_only_the_region_that_may_not_end(%c: i1) {
  scf.if %c {
    scf.execute_region {
      cf.br ^spin
    ^spin:
      cf.cond_br %c, ^spin, ^done
    ^done:
      scf.yield
    }
  }
  scf.execute_region {
    cf.cond_br %c, ^detour, ^done
  ^detour:
    cf.br ^done
  ^done:
    scf.yield
  }
  return
}
