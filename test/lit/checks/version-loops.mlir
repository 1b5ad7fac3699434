// RUN: oxide-opt %s -passes=version-loops,dce --verify-each | oxide-filecheck %s

// With a trap put into the checked copies, a run shows which copy it took.
// RUN: oxide-opt %s -passes=version-loops | sed 's/^.*oxide.loop.fallback/llvm.intr.trap\n&/' > %t.mlir
// RUN: run() { run-kernel %t.mlir --kernel $1 --block $2 --arg i64:$3 --arg i64:$4 --arg 'i64[1]'; }
// RUN: run strided 1 10 28 | oxide-filecheck %s --check-prefix=SUM
// RUN: exits 101 run-kernel %t.mlir --kernel strided --arg i64:10 --arg i64:27 --arg 'i64[1]'
// RUN: run barrier 4 5 8
// SUM: 135

// CHECK-LABEL: @strided
// CHECK: %[[N:.*]] = llvm.zext
// CHECK: llvm.cond_br %{{.*}}, ^[[FAST:bb[0-9]+]](%{{.*}}), ^[[SLOW:bb[0-9]+]](
// CHECK: ^[[FAST]](
// CHECK-NOT: llvm.cond_br
// CHECK: llvm.icmp "ult" %{{.*}}, %[[N]]
// CHECK: ^[[SLOW]](
// CHECK: llvm.icmp "ult" %{{.*}}, %arg1
// CHECK: oxide.loop.fallback
llvm.func @strided(%n: i64, %len: i64, %out: !llvm.ptr) attributes {nvvm.kernel} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %three = llvm.mlir.constant(3 : i64) : i64
  llvm.br ^loop(%zero, %zero : i64, i64)
^loop(%i: i64, %sum: i64):
  %index = llvm.mul %i, %three : i64
  %fits = llvm.icmp "ult" %index, %len : i64
  llvm.cond_br %fits, ^body, ^trap
^body:
  %total = llvm.add %sum, %index : i64
  %next = llvm.add %i, %one : i64
  %more = llvm.icmp "ult" %next, %n : i64
  llvm.cond_br %more, ^loop(%next, %total : i64, i64), ^done
^done:
  llvm.store %total, %out : i64, !llvm.ptr
  llvm.return
^trap:
  llvm.intr.trap
  llvm.unreachable
}

// The test reads the block's size, and nothing of the thread's.
// CHECK-LABEL: @barrier
// CHECK: %[[TID:.*]] = nvvm.read.ptx.sreg.tid.x
// CHECK-NEXT: %[[OWN:.*]] = llvm.zext %[[TID]]
// CHECK-NOT: {{%}}[[OWN]]{{[^0-9]}}
// CHECK: nvvm.read.ptx.sreg.ntid.x
// CHECK-NOT: {{%}}[[OWN]]{{[^0-9]}}
// CHECK: llvm.cond_br
// CHECK-COUNT-2: nvvm.barrier0
llvm.func @barrier(%n: i64, %len: i64, %out: !llvm.ptr) attributes {nvvm.kernel} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %tid = nvvm.read.ptx.sreg.tid.x : i32
  %own = llvm.zext %tid : i32 to i64
  llvm.br ^loop(%zero : i64)
^loop(%i: i64):
  %index = llvm.add %i, %own : i64
  %fits = llvm.icmp "ult" %index, %len : i64
  llvm.cond_br %fits, ^body, ^trap
^body:
  nvvm.barrier0
  %next = llvm.add %i, %one : i64
  %more = llvm.icmp "ult" %next, %n : i64
  llvm.cond_br %more, ^loop(%next : i64), ^done
^done:
  llvm.return
^trap:
  llvm.intr.trap
  llvm.unreachable
}

// CHECK-LABEL: @leaves_a_barrier_whose_length_differs_between_threads
// CHECK: nvvm.barrier0
// CHECK-NOT: nvvm.barrier0
llvm.func @leaves_a_barrier_whose_length_differs_between_threads(%n: i64, %len: i64) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  llvm.br ^loop(%zero : i64)
^loop(%i: i64):
  %fits = llvm.icmp "ult" %i, %len : i64
  llvm.cond_br %fits, ^body, ^trap
^body:
  nvvm.barrier0
  %next = llvm.add %i, %one : i64
  %more = llvm.icmp "ult" %next, %n : i64
  llvm.cond_br %more, ^loop(%next : i64), ^done
^done:
  llvm.return
^trap:
  llvm.intr.trap
  llvm.unreachable
}

// CHECK-LABEL: @leaves_an_index_that_is_loaded
// CHECK: llvm.load
// CHECK-NOT: llvm.load
llvm.func @leaves_an_index_that_is_loaded(%n: i64, %len: i64, %from: !llvm.ptr) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  llvm.br ^loop(%zero : i64)
^loop(%i: i64):
  %index = llvm.load %from : !llvm.ptr -> i64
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
