// RUN: split-file %s %t
// RUN: check() { oxide-opt %t/$1 -passes=$1,dce --verify-each | oxide-filecheck %t/$1; }
// RUN: check fold-selects; check count-loops; check unroll-loops

//--- fold-selects
// CHECK-LABEL: @next
// CHECK-NOT: llvm.select
// CHECK: llvm.load volatile
// CHECK-LABEL: @leaves_a_pointer_that_may_be_null
// CHECK: llvm.select
// CHECK: llvm.icmp "eq"
llvm.func @next(%start: !llvm.ptr {llvm.nonnull}, %end: !llvm.ptr) {
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.br ^loop(%start : !llvm.ptr)
^loop(%at: !llvm.ptr):
  %more = llvm.icmp "ne" %at, %end : !llvm.ptr
  %after = llvm.getelementptr inbounds %at[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %next = llvm.select %more, %after, %at : i1, !llvm.ptr
  %item = llvm.select %more, %at, %null : i1, !llvm.ptr
  %none = llvm.icmp "eq" %item, %null : !llvm.ptr
  llvm.cond_br %none, ^done, ^body
^body:
  %value = llvm.load volatile %item : !llvm.ptr -> i32
  llvm.br ^loop(%next : !llvm.ptr)
^done:
  llvm.return
}
llvm.func @leaves_a_pointer_that_may_be_null(%more: i1, %at: !llvm.ptr) -> i1 {
  %null = llvm.mlir.zero : !llvm.ptr
  %item = llvm.select %more, %at, %null : i1, !llvm.ptr
  %none = llvm.icmp "eq" %item, %null : !llvm.ptr
  llvm.return %none : i1
}

//--- count-loops
// CHECK-LABEL: @step_by
// CHECK-NOT: llvm.u{{div|rem}}
// CHECK: llvm.icmp "uge" %arg0, %arg1
// CHECK: %[[LIMIT:.*]] = llvm.intr.usub.sat(%arg1, %arg2)
// CHECK: llvm.icmp "uge" %{{.*}}, %[[LIMIT]]
llvm.func @step_by(%start: i64, %end: i64, %step: i64, %out: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %len = llvm.intr.usub.sat(%end, %start) : (i64, i64) -> i64
  %floor = llvm.udiv %len, %step : i64
  %rest = llvm.urem %len, %step : i64
  %is_ragged = llvm.icmp "ne" %rest, %zero : i64
  %extra = llvm.zext %is_ragged : i1 to i64
  %trips = llvm.add %floor, %extra : i64
  %is_empty = llvm.icmp "eq" %trips, %zero : i64
  llvm.cond_br %is_empty, ^done, ^loop(%trips, %start : i64, i64)
^loop(%left: i64, %i: i64):
  llvm.store %i, %out : i64, !llvm.ptr
  %next = llvm.add %i, %step : i64
  %fewer = llvm.sub %left, %one : i64
  %is_last = llvm.icmp "eq" %fewer, %zero : i64
  llvm.cond_br %is_last, ^done, ^loop(%fewer, %next : i64, i64)
^done:
  llvm.return
}

//--- unroll-loops
// Each copy keeps its check, in 32 bits, and so does the loop for the rest.
// CHECK-LABEL: @gather
// CHECK-COUNT-8: llvm.icmp "ult" %{{.*}} : i32
// CHECK: llvm.loop.unroll.disable
// CHECK: llvm.icmp "ult" %{{.*}}, %arg1 : i64
// CHECK: llvm.loop.unroll.disable
// CHECK-LABEL: @leaves_a_barrier
// CHECK: nvvm.barrier0
// CHECK-NOT: nvvm.barrier0
llvm.func @gather(%n: i64, %len: i64, %from: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  llvm.br ^loop(%zero : i64)
^loop(%i: i64):
  %at = llvm.getelementptr %from[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  %loaded = llvm.load %at : !llvm.ptr -> i32
  %index = llvm.zext %loaded : i32 to i64
  %fits = llvm.icmp "ult" %index, %len : i64
  llvm.cond_br %fits, ^body, ^trap
^body:
  %next = llvm.add %i, %one : i64
  %more = llvm.icmp "ult" %next, %n : i64
  llvm.cond_br %more, ^loop(%next : i64), ^done
^done:
  llvm.return
^trap:
  llvm.intr.trap
  llvm.unreachable
}
llvm.func @leaves_a_barrier(%n: i64, %out: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  llvm.br ^loop(%zero : i64)
^loop(%i: i64):
  llvm.store %i, %out : i64, !llvm.ptr
  nvvm.barrier0
  %next = llvm.add %i, %one : i64
  %more = llvm.icmp "ult" %next, %n : i64
  llvm.cond_br %more, ^loop(%next : i64), ^done
^done:
  llvm.return
}
