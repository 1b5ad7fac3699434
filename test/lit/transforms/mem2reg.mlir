// RUN: oxide-opt %s -passes=mem2reg --verify-analyses --allow-unregistered-dialect | oxide-filecheck %s

// CHECK-LABEL: func.func @straight
// CHECK-NEXT:    return %arg1
func.func @straight(%a: i32, %b: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  memref.store %a, %slot[] : memref<i32>
  memref.store %b, %slot[] : memref<i32>
  %x = memref.load %slot[] : memref<i32>
  return %x : i32
}

// CHECK-LABEL: func.func @never_stored
// CHECK-NEXT:    %[[ZERO:.*]] = arith.constant dense<0.0{{.*}}> : vector<2xf32>
// CHECK-NEXT:    return %[[ZERO]]
func.func @never_stored(%i: index) -> vector<2xf32> {
  %slot = memref.alloca() : memref<1xvector<2xf32>>
  %x = memref.load %slot[%i] : memref<1xvector<2xf32>>
  return %x : vector<2xf32>
}

// The slot that is not read after the join gets no argument.
// CHECK-LABEL: func.func @pruned
// CHECK-NEXT:    cf.cond_br %arg0, ^bb1, ^bb2(%arg1 : i32)
// CHECK:         cf.br ^bb2(%arg2 : i32)
// CHECK-NEXT:  ^bb2(%[[X:.*]]: i32):
// CHECK-NEXT:    return %[[X]]
func.func @pruned(%c: i1, %a: i32, %b: i32) -> i32 {
  %read = memref.alloca() : memref<i32>
  %unread = memref.alloca() : memref<i32>
  memref.store %a, %read[] : memref<i32>
  cf.cond_br %c, ^then, ^join
^then:
  memref.store %b, %unread[] : memref<i32>
  %t = memref.load %unread[] : memref<i32>
  memref.store %t, %read[] : memref<i32>
  cf.br ^join
^join:
  %x = memref.load %read[] : memref<i32>
  return %x : i32
}

// CHECK-LABEL: func.func @swap_in_a_loop
// CHECK-NEXT:    cf.br ^bb1(%arg1, %arg2 : i32, i32)
// CHECK-NEXT:  ^bb1(%[[P:.*]]: i32, %[[Q:.*]]: i32):
// CHECK-NEXT:    cf.cond_br %arg0, ^bb1(%[[Q]], %[[P]] : i32, i32), ^bb2
func.func @swap_in_a_loop(%c: i1, %a: i32, %b: i32) -> i32 {
  %p = memref.alloca() : memref<i32>
  %q = memref.alloca() : memref<i32>
  memref.store %a, %p[] : memref<i32>
  memref.store %b, %q[] : memref<i32>
  cf.br ^loop
^loop:
  %x = memref.load %p[] : memref<i32>
  %y = memref.load %q[] : memref<i32>
  memref.store %y, %p[] : memref<i32>
  memref.store %x, %q[] : memref<i32>
  cf.cond_br %c, ^loop, ^done
^done:
  return %x : i32
}

// CHECK-LABEL: func.func @if_in_for
// CHECK-NEXT:    %[[FOR:.*]] = scf.for {{.*}} iter_args(%[[CARRIED:.*]] = %arg1) -> (i32) {
// CHECK-NEXT:      %[[IF:.*]] = scf.if %arg0 -> (i32) {
// CHECK-NEXT:        %[[SQUARE:.*]] = arith.muli %[[CARRIED]], %[[CARRIED]]
// CHECK-NEXT:        scf.yield %[[SQUARE]]
// CHECK-NEXT:      } else {
// CHECK-NEXT:        scf.yield %[[CARRIED]]
// CHECK:           scf.yield %[[IF]]
// CHECK:         return %[[FOR]]
func.func @if_in_for(%c: i1, %a: i32, %n: index) -> i32 {
  %slot = memref.alloca() : memref<i32>
  memref.store %a, %slot[] : memref<i32>
  scf.for %i = %n to %n step %n {
    scf.if %c {
      %x = memref.load %slot[] : memref<i32>
      %square = arith.muli %x, %x : i32
      memref.store %square, %slot[] : memref<i32>
    }
  }
  %x = memref.load %slot[] : memref<i32>
  return %x : i32
}

// Only the value that leaves the loop is carried, since the first region stores before it loads.
// CHECK-LABEL: func.func @while_one_channel
// CHECK-NEXT:    %[[W:.*]] = scf.while : () -> i32 {
// CHECK-NEXT:      scf.condition(%arg0) %arg1 : i32
// CHECK:         return %[[W]]
func.func @while_one_channel(%c: i1, %a: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  scf.while : () -> () {
    memref.store %a, %slot[] : memref<i32>
    scf.condition(%c)
  } do {
    scf.yield
  }
  %x = memref.load %slot[] : memref<i32>
  return %x : i32
}

// CHECK-LABEL: llvm.func @slot_that_holds_a_slot
// CHECK-NOT:     llvm.alloca
// CHECK:         llvm.return %arg0
llvm.func @slot_that_holds_a_slot(%a: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %value = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %pointer = llvm.alloca %one x !llvm.ptr : (i32) -> !llvm.ptr
  llvm.store %value, %pointer : !llvm.ptr, !llvm.ptr
  %again = llvm.load %pointer : !llvm.ptr -> !llvm.ptr
  llvm.store %a, %again : i32, !llvm.ptr
  %x = llvm.load %value : !llvm.ptr -> i32
  llvm.return %x : i32
}

// CHECK-LABEL: llvm.func @lifetime_forgets
// CHECK-NEXT:    %[[UNDEF:.*]] = llvm.mlir.undef : i32
// CHECK-NOT:     lifetime
// CHECK:         llvm.return %[[UNDEF]]
llvm.func @lifetime_forgets(%a: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %a, %slot : i32, !llvm.ptr
  llvm.intr.lifetime.start %slot : !llvm.ptr
  %x = llvm.load %slot : !llvm.ptr -> i32
  llvm.return %x : i32
}

// CHECK-LABEL: func.func @unreachable_store
// CHECK-NOT:     memref
// CHECK:         return %arg0
func.func @unreachable_store(%a: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  memref.store %a, %slot[] : memref<i32>
  cf.br ^done
^never:
  memref.store %own, %slot[] : memref<i32>
  %own = memref.load %slot[] : memref<i32>
  cf.br ^done
^done:
  %x = memref.load %slot[] : memref<i32>
  return %x : i32
}

// CHECK-LABEL: llvm.func @leaves_volatile_punned_escaping_and_dynamic
// CHECK-COUNT-5: llvm.alloca
llvm.func @leaves_volatile_punned_escaping_and_dynamic(%a: i32, %out: !llvm.ptr) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %volatile = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %atomic = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %punned = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %escaping = llvm.alloca %one x !llvm.ptr : (i32) -> !llvm.ptr
  %dynamic = llvm.alloca %a x i32 : (i32) -> !llvm.ptr
  llvm.store volatile %a, %volatile : i32, !llvm.ptr
  llvm.store %a, %atomic atomic release {alignment = 4 : i64} : i32, !llvm.ptr
  llvm.store %a, %punned : i32, !llvm.ptr
  %float = llvm.load %punned : !llvm.ptr -> f32
  llvm.store %escaping, %escaping : !llvm.ptr, !llvm.ptr
  llvm.store %a, %dynamic : i32, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: func.func @leaves_unknown_regions
// CHECK-NEXT:    memref.alloca
func.func @leaves_unknown_regions(%a: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  "toy.maybe"() ({
    memref.store %a, %slot[] : memref<i32>
    "toy.end"() : () -> ()
  }) : () -> ()
  %x = memref.load %slot[] : memref<i32>
  return %x : i32
}

// CHECK-LABEL: func.func @leaves_unknown_branches
// CHECK-NEXT:    memref.alloca
func.func @leaves_unknown_branches(%a: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  "toy.branch"()[^then, ^join] : () -> ()
^then:
  memref.store %a, %slot[] : memref<i32>
  cf.br ^join
^join:
  %x = memref.load %slot[] : memref<i32>
  return %x : i32
}
