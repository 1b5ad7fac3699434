// RUN: oxide-opt %s -passes='inline{threshold=8}' --split-input-file --verify-analyses | oxide-filecheck %s

// CHECK-NOT:   @larger
// CHECK-LABEL: func.func @branches
// CHECK-NOT:     call
// CHECK:         cf.br ^[[REST:bb[0-9]]](%arg0 : i32)
// CHECK:         cf.br ^[[REST]](%arg1 : i32)
// CHECK:       ^[[REST]](%[[R:.*]]: i32):
// CHECK-NEXT:    return %[[R]]
func.func private @larger(%a: i32, %b: i32) -> i32 {
  %c = arith.cmpi sgt, %a, %b : i32
  cf.cond_br %c, ^first, ^second
^first:
  return %a : i32
^second:
  return %b : i32
}

func.func @branches(%a: i32, %b: i32) -> i32 {
  %r = call @larger(%a, %b) : (i32, i32) -> i32
  return %r : i32
}

// -----

// The copy of the argument, like the callee's own slot, is made once and not on each trip.
// CHECK-LABEL: llvm.func @by_value
// CHECK-COUNT-2: llvm.alloca
// CHECK:       ^bb1:
// CHECK-NOT:     llvm.alloca
// CHECK:         "llvm.intr.memcpy"(%[[COPY:[^,]*]], %arg0,
// CHECK:         llvm.call @use(%[[COPY]],
llvm.func @use(!llvm.ptr, !llvm.ptr)

llvm.func internal @callee(%own: !llvm.ptr {llvm.byval = i64}) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.call tail @use(%own, %slot) : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}

llvm.func @by_value(%p: !llvm.ptr) {
  llvm.br ^loop
^loop:
  llvm.call @callee(%p) : (!llvm.ptr) -> ()
  llvm.br ^loop
}

// -----

// CHECK-NOT:   @once
// CHECK:       llvm.func internal @twice
// CHECK-NOT:   @asks
// CHECK-LABEL: llvm.func @by_size
// CHECK-COUNT-8: llvm.add
// CHECK-COUNT-8: llvm.mul
// CHECK-COUNT-8: llvm.mul
// CHECK-COUNT-2: llvm.call @twice
llvm.func internal @once(%0: i32) -> i32 {
  %1 = llvm.add %0, %0 : i32
  %2 = llvm.add %1, %0 : i32
  %3 = llvm.add %2, %0 : i32
  %4 = llvm.add %3, %0 : i32
  %5 = llvm.add %4, %0 : i32
  %6 = llvm.add %5, %0 : i32
  %7 = llvm.add %6, %0 : i32
  %8 = llvm.add %7, %0 : i32
  llvm.return %8 : i32
}

llvm.func internal @twice(%0: i32) -> i32 {
  %1 = llvm.sub %0, %0 : i32
  %2 = llvm.sub %1, %0 : i32
  %3 = llvm.sub %2, %0 : i32
  %4 = llvm.sub %3, %0 : i32
  %5 = llvm.sub %4, %0 : i32
  %6 = llvm.sub %5, %0 : i32
  %7 = llvm.sub %6, %0 : i32
  %8 = llvm.sub %7, %0 : i32
  llvm.return %8 : i32
}

llvm.func internal @asks(%0: i32) -> i32 attributes {always_inline} {
  %1 = llvm.mul %0, %0 : i32
  %2 = llvm.mul %1, %0 : i32
  %3 = llvm.mul %2, %0 : i32
  %4 = llvm.mul %3, %0 : i32
  %5 = llvm.mul %4, %0 : i32
  %6 = llvm.mul %5, %0 : i32
  %7 = llvm.mul %6, %0 : i32
  %8 = llvm.mul %7, %0 : i32
  llvm.return %8 : i32
}

llvm.func @by_size(%0: i32) -> i32 {
  %1 = llvm.call @once(%0) : (i32) -> i32
  %2 = llvm.call @asks(%1) : (i32) -> i32
  %3 = llvm.call @asks(%2) : (i32) -> i32
  %4 = llvm.call @twice(%3) : (i32) -> i32
  %5 = llvm.call @twice(%4) : (i32) -> i32
  llvm.return %5 : i32
}

// -----

// CHECK:       llvm.func internal @named
// CHECK:       llvm.func internal @kernel
// CHECK-LABEL: llvm.func @leaves_these
// CHECK-NEXT:    llvm.call @refuses
// CHECK-NEXT:    llvm.call @replaceable
// CHECK-NEXT:    llvm.call @recursive
// CHECK-NEXT:    llvm.call @grows_the_stack
// CHECK-NEXT:    llvm.mlir.addressof @named
llvm.func internal @named() { llvm.return }
llvm.func internal @kernel() attributes {nvvm.kernel} { llvm.return }
llvm.func internal @refuses() attributes {no_inline} { llvm.return }
llvm.func weak @replaceable() { llvm.return }

llvm.func internal @recursive() {
  llvm.call @recursive() : () -> ()
  llvm.return
}

llvm.func internal @grows_the_stack(%n: i32) {
  %slot = llvm.alloca %n x i8 : (i32) -> !llvm.ptr
  llvm.return
}

llvm.func @leaves_these(%n: i32) -> !llvm.ptr {
  llvm.call @refuses() : () -> ()
  llvm.call @replaceable() : () -> ()
  llvm.call @recursive() : () -> ()
  llvm.call @grows_the_stack(%n) : (i32) -> ()
  llvm.call @named() : () -> ()
  %address = llvm.mlir.addressof @named : !llvm.ptr
  llvm.return %address : !llvm.ptr
}

// -----

// CHECK-LABEL: func.func @leaves_blocks_out_of_a_single_block_region
// CHECK-NEXT:    scf.if
// CHECK-NEXT:      call @two_blocks
// CHECK-NEXT:    }
func.func private @two_blocks() {
  cf.br ^next
^next:
  return
}

func.func private @one_block() {
  return
}

func.func @leaves_blocks_out_of_a_single_block_region(%c: i1) {
  scf.if %c {
    func.call @two_blocks() : () -> ()
    func.call @one_block() : () -> ()
  }
  return
}
